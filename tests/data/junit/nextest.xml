<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="3" failures="1" errors="0" uuid="cf3188a6-84f1-40ae-a5e0-cd558f32e446" timestamp="2026-12-29T05:32:41.030+00:00" time="1.207">
    <testsuite name="r" tests="3" disabled="0" errors="0" failures="1">
        <testcase name="flaky" classname="r" timestamp="2026-12-29T05:32:41.857+00:00" time="0.048">
            <flakyFailure timestamp="2026-12-29T05:32:41.033+00:00" time="0.823" message="thread &apos;flaky&apos; (3887) panicked at src/lib.rs:4:20" type="test failure with exit code 101">thread &apos;flaky&apos; (3887) panicked at src/lib.rs:4:20:
assertion failed: std::fs::File::create_new(&quot;mark&quot;).is_err()
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
                <system-out>
running 1 test
test flaky ... FAILED

failures:

failures:
    flaky

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.78s

</system-out>
                <system-err>
thread &apos;flaky&apos; (3887) panicked at src/lib.rs:4:20:
assertion failed: std::fs::File::create_new(&quot;mark&quot;).is_err()
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
            </flakyFailure>
        </testcase>
        <testcase name="passes" classname="r" timestamp="2026-12-29T05:32:41.909+00:00" time="0.038">
        </testcase>
        <testcase name="fails" classname="r" timestamp="2026-12-29T05:32:41.033+00:00" time="0.707">
            <failure message="thread &apos;fails&apos; (3888) panicked at src/lib.rs:2:20" type="test failure with exit code 101">thread &apos;fails&apos; (3888) panicked at src/lib.rs:2:20:
explicit panic
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.</failure>
            <rerunFailure timestamp="2026-12-29T05:32:41.745+00:00" time="0.492" message="thread &apos;fails&apos; (3900) panicked at src/lib.rs:2:20" type="test failure with exit code 101">thread &apos;fails&apos; (3900) panicked at src/lib.rs:2:20:
explicit panic
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
                <system-out>
running 1 test
test fails ... FAILED

failures:

failures:
    fails

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.45s

</system-out>
                <system-err>
thread &apos;fails&apos; (3900) panicked at src/lib.rs:2:20:
explicit panic
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
            </rerunFailure>
            <system-out>
running 1 test
test fails ... FAILED

failures:

failures:
    fails

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.65s

</system-out>
            <system-err>
thread &apos;fails&apos; (3888) panicked at src/lib.rs:2:20:
explicit panic
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
        </testcase>
    </testsuite>
</testsuites>
