"""Pages and the OpenAI-compatible API. No page has a build step or loads anything from elsewhere."""
