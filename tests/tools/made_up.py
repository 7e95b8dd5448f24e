"""Small recordings and models for the tests of predict, evaluate and explain."""

import csv
import json
import struct
from pathlib import Path

import numpy as np

BUILT_IN = Path(__file__).resolve().parents[2] / "weights/social-anchors.safetensors"
TINY_WIDTHS = [word for size in ("embed=4", "pool=4", "hidden=4", "grid_side=2") for word in ("--set", size)]
RULES = {
    "keep_direction": -3.7,
    "occupancy": -11.8,
    "collision": -1.0,
    "leader_faster": 4.0,
    "leader_slower": 4.0,
    "closest_approach": -3.0,
    "slow_down": -1.0,
    "speed_up": -0.8,
    "keep_course": -3.0,
}


def write_ndjson(path, tracks, scenes, **scene_fields):
    """`tracks` is {id: {frame: (x, y)}}, and `scenes` is [(primary, first frame, last frame)]."""
    lines = [{"scene": {"id": i, "p": p, "s": s, "e": e, **scene_fields}} for i, (p, s, e) in enumerate(scenes)]
    for p, track in tracks.items():
        lines += [{"track": {"f": f, "p": p, "x": round(x, 2), "y": round(y, 2)}} for f, (x, y) in track.items()]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def straight(x, y, dx, dy, frames=range(21)):
    """A track that is at (x, y) on frame 8, the last observed one."""
    return {f: (x + dx * (f - 8), y + dy * (f - 8)) for f in frames}


def street(path, people=14, seed=0, stride=4):
    """Two-way traffic in which people come, go and swerve. One track has gaps, and one is off the others' clock."""
    random = np.random.default_rng(seed)
    tracks, scenes = {}, []
    for person in range(people):
        first, count, way = 2 * int(random.integers(8)), int(random.integers(22, 34)), 1 - 2 * (person % 2)
        angles = np.cumsum(random.normal(0, 0.07, count))
        steps = way * random.uniform(0.3, 0.55, (count, 1)) * np.stack([np.cos(angles), np.sin(angles)], 1)
        points = np.cumsum(steps, 0) + np.array([-6 * way, random.uniform(-1.5, 1.5)])
        tracks[person] = {10 * (first + i): tuple(point) for i, point in enumerate(points)}
        scenes += [(person, 10 * f, 10 * (f + 20)) for f in range(first, first + count - 20, stride)]
    tracks[people] = {10 * f: (0.3 * f - 5, 0.4) for f in range(40) if f % 5 != 2}
    tracks[people + 1] = {10 * f + 3: (0.3 * f - 5, -0.4) for f in range(40)}
    return write_ndjson(path, tracks, scenes)


def read_csv(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def read_model(path):
    contents = Path(path).read_bytes()
    (size,) = struct.unpack("<Q", contents[:8])
    header, body = json.loads(contents[8 : 8 + size]), contents[8 + size :]
    metadata = header.pop("__metadata__")
    tensors = {
        name: np.frombuffer(body[slice(*entry["data_offsets"])], "<f4").reshape(entry["shape"]).copy()
        for name, entry in header.items()
    }
    return metadata, tensors


def write_model(path, edit=lambda tensors: None, **config):
    """The built-in model with a silent network and the coefficients of RULES, so that training changes no test."""
    metadata, tensors = read_model(BUILT_IN)
    for name in ("head", "head_bias", "social_head", "summary", "summary_bias"):
        tensors[name][...] = 0
    tensors["beta"][: len(RULES)] = list(RULES.values())
    edit(tensors)
    metadata.pop("checksum")
    metadata["config"] = json.dumps(json.loads(metadata["config"]) | config)
    header, body = {"__metadata__": metadata}, b""
    for name, tensor in tensors.items():
        header[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": [len(body), len(body) + tensor.nbytes]}
        body += tensor.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + body)
    return path
