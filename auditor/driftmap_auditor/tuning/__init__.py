"""Finding, for each country, the policy that brings the bot closest without doing harm."""
