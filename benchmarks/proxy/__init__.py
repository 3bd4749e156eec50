"""What the proxy costs beside a direct call, nginx, LiteLLM and Portkey, all on loopback."""
