"""A model behind the OpenAI API, and the server that the pages share."""
