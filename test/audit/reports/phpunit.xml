<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="CartTest" file="/checkout/CartTest.php" tests="6" assertions="2" errors="1" warnings="1" failures="1" skipped="2" time="0.002377">
    <testcase name="testAdds" class="CartTest" classname="CartTest" file="/checkout/CartTest.php" line="3" assertions="1" time="0.001556"/>
    <testcase name="testRounds" class="CartTest" classname="CartTest" file="/checkout/CartTest.php" line="3" assertions="1" time="0.000542">
      <failure type="PHPUnit\Framework\ExpectationFailedException">CartTest::testRounds
Failed asserting that 2 is identical to 1.

/checkout/CartTest.php:3</failure>
    </testcase>
    <testcase name="testShips" class="CartTest" classname="CartTest" file="/checkout/CartTest.php" line="4" assertions="0" time="0.000146">
      <skipped/>
    </testcase>
    <testcase name="testRefunds" class="CartTest" classname="CartTest" file="/checkout/CartTest.php" line="4" assertions="0" time="0.000070">
      <skipped/>
    </testcase>
    <testcase name="testWarns" class="CartTest" classname="CartTest" file="/checkout/CartTest.php" line="5" assertions="0" time="0.000053">
      <warning type="PHPUnit\Framework\Warning">CartTest::testWarns
deprecated</warning>
    </testcase>
    <testcase name="testNothing" class="CartTest" classname="CartTest" file="/checkout/CartTest.php" line="5" assertions="0" time="0.000011">
      <error type="PHPUnit\Framework\RiskyTestError">CartTest::testNothing
This test did not perform any assertions

/checkout/CartTest.php:5</error>
    </testcase>
  </testsuite>
</testsuites>
