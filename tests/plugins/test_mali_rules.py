import pytest

from crossrig_mali.fusion_rule import Pair, obstacles
from crossrig_mali.generations import generation_of


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Mali-T880", "Midgard"),
        ("Mali-G71", "Bifrost 1"),
        ("Mali-G52 r1", "Bifrost 2"),
        ("Mali-G76", "Bifrost 3"),
        ("Mali-G57 MC2", "Valhall 1"),
        ("Mali-G78", "Valhall 2"),
        ("Mali-G78AE", "Valhall 2"),
        ("ARM Mali(TM) G68", "Valhall 2"),
        ("Mali-G310", "Valhall 3"),
        ("Mali-G510", "Valhall 3"),
        ("mali-g710", "Valhall 3"),
        ("Mali-G715-Immortalis MC11", "Valhall 4"),
        ("Immortalis-G715", "Valhall 4"),
        ("ANGLE (ARM, Mali-G720-Immortalis MC12, OpenGL ES 3.2)", "5th generation"),
        ("Mali-G725", "5th generation"),
        ("Mali-G1-Ultra", "5th generation"),
        ("Mali-G7100", "None"),
        ("Mali-G7", "None"),
        ("Mali-400 MP", "None"),
        ("Adreno G78", "None"),
        ("Somali-G78", "None"),
    ],
)
def test_a_name_gives_its_generation_exactly(name, expected):
    assert str(generation_of(name)) == expected


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({}, None),
        ({"channels": 5, "kernel": (5, 5)}, None),
        ({"channels": 6, "kernel": (5, 5)}, "150 depthwise weights is over 144"),
        ({"channels": 17, "kernel": (1, 1)}, "17 channels is over 16"),
        ({"outputs": 17}, "17 outputs is over 16"),
        ({"half": False}, "f32"),
        ({"image": False}, "buffer"),
        ({"multiplier": 2}, "multiplier"),
        ({"constant_weights": False}, "not constant"),
        ({"readers": 2}, "2 readers"),
        ({"activation_between": True}, "activation"),
        ({"already_fused": True}, "another fusion"),
        ({"second_kernel": (1, 3)}, "not 1x1"),
        ({"second_stride": (2, 1)}, "stride"),
        ({"second_dilation": (1, 2)}, "dilated"),
        ({"second_padded": True}, "padded"),
    ],
)
def test_each_rule_gives_its_own_reason(changes, reason):
    found = obstacles("Mali-G78", Pair(16, 16)._replace(**changes))
    assert [reason in text for text in found] == ([True] if reason else [])


@pytest.mark.parametrize(
    ("gpu", "reasons"),
    [
        ("Mali-G710", []),
        ("Mali-G71", ["Mali-G71 is Bifrost 1, before Valhall 2"]),
        ("Mali-G77", ["Mali-G77 is Valhall 1, before Valhall 2"]),
        ("Mali-G999", ["the generation of Mali-G999 is unknown"]),
        ("Adreno 730", ["Adreno 730 is not a Mali"]),
    ],
)
def test_only_valhall_2_and_later_may_fuse(gpu, reasons):
    assert obstacles(gpu, Pair(16, 16)) == reasons
