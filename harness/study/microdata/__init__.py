"""From a survey's file, as it is published, to respondents."""
