model_list:
  - model_name: bot
    litellm_params:
      model: openai/gpt-4o
      api_base: http://127.0.0.1:@UPSTREAM@/v1
      api_key: upstream-key
general_settings: {master_key: "@KEY@"}
litellm_settings: {telemetry: false, num_retries: 0}
