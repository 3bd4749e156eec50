"""A provider with a protocol of its own, through litellm."""
