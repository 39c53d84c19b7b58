cat > "$XML_OUTPUT_FILE" <<XML
<testsuite name="unit">
  <testcase name="says-$(out/tool)"/>
  <testcase name="sorts"/>
  <testcase name="flies"><skipped/></testcase>
</testsuite>
XML
