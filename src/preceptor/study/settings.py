"""Settings of `study create`."""

from pydantic import Field

from preceptor.core.replies import GenerationSettings


class StudySettings(GenerationSettings):
    questions: int = Field(100, gt=0, le=10_000, description="How many questions to sample.")
