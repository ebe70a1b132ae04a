<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="2" failures="2" skipped="2" tests="8" time="0.412" timestamp="2026-12-25T10:44:48.572276+00:00" hostname="host"><testcase classname="" name="tests.test_load" time="0.000"><error message="collection failure">ImportError while importing test module '/checkout/tests/test_load.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/usr/lib/python3.15/importlib/__init__.py:88: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
tests/test_load.py:1: in &lt;module&gt;
    import missing
E   ModuleNotFoundError: No module named 'missing'</error></testcase><testcase classname="tests.test_cart" name="test_adds" time="0.009" /><testcase classname="tests.test_cart" name="test_rounds" time="0.001"><failure message="assert 1 == 2">tests/test_cart.py:4: in test_rounds
    def test_rounds(): assert 1 == 2
                       ^^^^^^^^^^^^^
E   assert 1 == 2</failure></testcase><testcase classname="tests.test_cart" name="test_ships" time="0.000"><skipped type="pytest.skip" message="unconditional skip">/checkout/tests/test_cart.py:5: unconditional skip</skipped></testcase><testcase classname="tests.test_cart" name="test_refunds" time="0.001"><skipped type="pytest.xfail" message="" /></testcase><testcase classname="tests.test_cart" name="test_discounts" time="0.001"><failure message="AttributeError: module 'os' has no attribute 'discount'">tests/test_cart.py:9: in test_discounts
    def test_discounts(): os.discount()
                          ^^^^^^^^^^^
E   AttributeError: module 'os' has no attribute 'discount'</failure></testcase><testcase classname="tests.test_cart" name="test_stock" time="0.000"><error message="failed on setup with &quot;file /checkout/tests/test_cart.py, line 10&#10;  def test_stock(warehouse): pass&#10;E       fixture 'warehouse' not found&#10;&gt;       available fixtures: cache, capfd, capfdbinary, caplog, capsys, capsysbinary, capteesys, doctest_namespace, monkeypatch, pytestconfig, record_property, record_testsuite_property, record_xml_attribute, recwarn, subtests, tmp_path, tmp_path_factory, tmpdir, tmpdir_factory&#10;&gt;       use 'pytest --fixtures [testpath]' for help on them.&#10;&#10;/checkout/tests/test_cart.py:10&quot;">file /checkout/tests/test_cart.py, line 10
  def test_stock(warehouse): pass
E       fixture 'warehouse' not found
&gt;       available fixtures: cache, capfd, capfdbinary, caplog, capsys, capsysbinary, capteesys, doctest_namespace, monkeypatch, pytestconfig, record_property, record_testsuite_property, record_xml_attribute, recwarn, subtests, tmp_path, tmp_path_factory, tmpdir, tmpdir_factory
&gt;       use 'pytest --fixtures [testpath]' for help on them.

/checkout/tests/test_cart.py:10</error></testcase><testcase classname="tests.test_cart.TestTax" name="test_rate[5]" time="0.008" /></testsuite></testsuites>