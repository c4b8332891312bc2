"""Weighted estimates from respondents' answers, with the respondent as the unit of sampling."""
