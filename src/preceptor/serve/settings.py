"""Settings of the servers."""

from pydantic import Field

from preceptor.core.settings import PrecisionSetting, Settings


class Address(Settings):
    host: str = Field(
        "127.0.0.1", description="The address to listen on. Any other than loopback needs a key."
    )
    port: int = Field(8000, ge=0, le=65535, description="The port; 0 takes a free one.")
    allow_host: list[str] = Field(
        [], description="A further name that it is reached by, or a URL such as https://NAME; repeatable."
    )


class StudyAddress(Address):
    host: str = Field("127.0.0.1", description="The address to listen on; 0.0.0.0 lets other devices in.")
    port: int = Field(8001, ge=0, le=65535, description="The port; 0 takes a free one.")


class UiAddress(Address):
    host: str = Field("127.0.0.1", description="The address to listen on; 0.0.0.0 lets other devices in.")
    port: int = Field(8002, ge=0, le=65535, description="The port; 0 takes a free one.")


class ServeSettings(Address):
    name: str | None = Field(None, description="The model's name in the API. Default: as it was given.")
    system: str | None = Field(None, description="System prompt, in place of the run's own.")
    quantize: bool = Field(False, description="Load the model in 4 bits (NF4).")
    precision: PrecisionSetting = "auto"
    max_batch: int = Field(
        16, gt=0, le=256, description="Requests answered at once, as far as memory allows."
    )
    max_queue: int = Field(64, ge=0, description="Requests that may wait; more are answered with 429.")
    max_length: int = Field(8192, gt=1, description="Longest prompt and answer together, in tokens.")
