"""What an answer must look like, and how text becomes one."""

from harness.answers.parse import Answer, parse_answer
from harness.answers.schema import answer_example, answer_schema
from harness.answers.spelling import InvalidAnswerError

__all__ = ["Answer", "InvalidAnswerError", "answer_example", "answer_schema", "parse_answer"]
