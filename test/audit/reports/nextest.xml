<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="3" failures="1" errors="0" uuid="24807d21-3911-4dee-aeff-2a741cc0f9d3" timestamp="2026-12-25T10:44:49.436+00:00" time="0.062">
    <testsuite name="shop" tests="3" disabled="0" errors="0" failures="1">
        <testcase name="tests::rounds" classname="shop" timestamp="2026-12-25T10:44:49.442+00:00" time="0.016">
            <failure message="thread &apos;tests::rounds&apos; (6421) panicked at src/lib.rs:9:19" type="test failure with exit code 101">thread &apos;tests::rounds&apos; (6421) panicked at src/lib.rs:9:19:
assertion `left == right` failed
  left: 1
 right: 2
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test tests::rounds ... FAILED

failures:

failures:
    tests::rounds

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;tests::rounds&apos; (6421) panicked at src/lib.rs:9:19:
assertion `left == right` failed
  left: 1
 right: 2
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="tests::adds" classname="shop" timestamp="2026-12-25T10:44:49.442+00:00" time="0.033">
        </testcase>
        <testcase name="tests::tax::flat" classname="shop" timestamp="2026-12-25T10:44:49.468+00:00" time="0.031">
        </testcase>
    </testsuite>
</testsuites>
