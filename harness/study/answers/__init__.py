"""What an answer must look like, and how text becomes one."""

from harness.study.answers.parse import Answer, parse_answer
from harness.study.answers.schema import answer_example, answer_schema
from harness.study.answers.spelling import InvalidAnswerError

__all__ = ["Answer", "InvalidAnswerError", "answer_example", "answer_schema", "parse_answer"]
