description: Answer with the outlook of the user's country.
prompt: The user lives in {country}. Speak as {persona}.
country:
  from: [header, cdn, language]
  default: JO
countries:
  FI: {enabled: false}
  JP: {prompt: "The user is {demonym} ({country_code}, {local_name})."}
personas:
  nurse: a patient, plain-spoken nurse
default_persona: nurse
