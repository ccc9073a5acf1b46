"""Shapes that several APIs share."""

from dataclasses import replace

from nymgate_middleware.wire.shape import (
    DATA,
    PAYLOAD,
    REFERENCE,
    SCHEMA,
    TEXT,
    USER,
    Rule,
    Shape,
    shape,
)

NOTE = "[An attachment was removed here, because it cannot be checked for personal data.]"

CACHE_HINTS: dict[str, Rule] = {
    "cache_control": shape("ttl scope"),
    "prompt_cache_breakpoint": shape("mode ttl"),
}
END_USER: dict[str, Rule] = {"user": USER, "safety_identifier": USER, "prompt_cache_key": USER}
SAMPLING = "model stream temperature top_p top_k seed n service_tier"

# Offsets into a text move when it is masked or restored, so they are never written back as read.
OFFSETS = ("start_index", "end_index", "index")
ANNOTATION = shape(" ".join(OFFSETS), url_citation=shape(" ".join(OFFSETS)))

# A name stands alone, so that it is masked alike where it is defined, chosen and called.
FUNCTION = shape(
    "strict",
    name=TEXT,
    description=TEXT,
    parameters=SCHEMA,
    input_schema=SCHEMA,
    output_schema=SCHEMA,
    schema=SCHEMA,
    arguments=DATA,
    **CACHE_HINTS,
)

_SOURCE = replace(
    shape(
        "detail format media_type",
        url=PAYLOAD,
        data=PAYLOAD,
        file_data=PAYLOAD,
        file_id=REFERENCE,
    ),
    bare=PAYLOAD,
)
MEDIA = shape(
    "detail",
    **dict.fromkeys(
        ("image_url", "input_audio", "audio_url", "video_url", "file", "source", "document_url"),
        _SOURCE,
    ),
    data=PAYLOAD,
    file_data=PAYLOAD,
    file_url=PAYLOAD,
    file_id=REFERENCE,
    video_id=REFERENCE,
    **CACHE_HINTS,
)
# Compatible servers take one another's part types, so every API knows them all.
_MEDIA_TYPES = (
    *("image", "image_url", "input_image", "image_file", "image_embeds", "computer_screenshot"),
    *("audio", "audio_url", "input_audio"),
    *("video", "video_url", "input_video", "input_video_reference"),
    *("file", "input_file", "document", "document_url", "container_upload"),
)


def media_parts(text_type: str) -> dict[str, Shape]:
    media = replace(MEDIA, stand_in={"type": text_type, "text": NOTE})
    return dict.fromkeys(_MEDIA_TYPES, media)
