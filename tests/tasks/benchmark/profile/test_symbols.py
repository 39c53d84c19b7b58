from crossrig_tasks.benchmark.profile.programs.perf import kernel_over_user, with_callers
from crossrig_tasks.benchmark.profile.programs.symbols import demangled

SAMPLES = """\
  1.000100: leaf:      7f0b4bac38ec work+0xec (/lib/my (old) lib.so)
  1.000150: stack:
\t            281c work+0x1c (/lib/my (old) lib.so)
\t            127a main+0x7a (/bin/program)
\tffffffffffffffff [unknown] ([unknown])

  1.000200: leaf:      7f0b4bac38ec work+0xec (/lib/my (old) lib.so)
  1.000300: leaf:      7f0b4bac3000 [unknown] (/bin/stripped)
"""


def test_a_function_has_one_name_in_every_build(need):
    need("c++filt")
    expected = {
        "_ZN3app5parseIlEEvT_": "app::parse<long>",
        "_ZN3app5checkEl.constprop.0.isra.0": "app::check",
        "inflate.part.0.cold": "inflate",
        "_ZN4tiny4sort17h0123456789abcdefE": "tiny::sort",
        "_ZN4tiny4sort17h0123456789abcdefE.llvm.123": "tiny::sort",
        "_RNvCs1234_4tiny4sort": "tiny::sort",
    }
    assert demangled(expected) == expected


def test_a_sample_without_a_stack_is_given_the_callers_of_one_that_has():
    counts = {
        tuple(one.symbol or one.library for one in stack): count for (stack, _), count in with_callers(SAMPLES).items()
    }
    assert counts == {("main", "work"): 2, ("/bin/stripped",): 1}


def test_the_kernels_time_is_that_of_the_shells_children():
    assert kernel_over_user("0m0.010000s 0m0.500000s\n1m20.000000s 0m8,000s\n") == 0.1
