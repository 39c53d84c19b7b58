Acme <starting>
<?xml version="1.0" encoding="UTF-8"?>
<Catch2TestRun name="bench" rng-seed="1270295443" xml-format-version="3" catch2-version="3.16.0">
  <TestCase name="naps" filename="catch2.cc" line="17">
    <Section name="short" filename="catch2.cc" line="18">
      <BenchmarkResults name="a &lt; b" samples="3" resamples="100" iterations="1" clockResolution="39.3994" estimatedDuration="3.26378e+06">
        <!-- All values in nano seconds -->
        <mean value="1.08149e+06" lowerBound="1.07413e+06" upperBound="1.0873e+06" ci="0.95"/>
        <standardDeviation value="7373.92" lowerBound="0" upperBound="8218.47" ci="0.95"/>
        <outliers variance="0.222222" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <OverallResults successes="0" failures="0" expectedFailures="0" skipped="false"/>
    </Section>
    <Section name="long" filename="catch2.cc" line="19">
      <BenchmarkResults name="a &lt; b" samples="3" resamples="100" iterations="1" clockResolution="39.3994" estimatedDuration="6.28181e+06">
        <!-- All values in nano seconds -->
        <mean value="2.11014e+06" lowerBound="2.09902e+06" upperBound="2.11724e+06" ci="0.95"/>
        <standardDeviation value="8713.58" lowerBound="0" upperBound="10031" ci="0.95"/>
        <outliers variance="0.222222" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <OverallResults successes="0" failures="0" expectedFailures="0" skipped="false"/>
    </Section>
    <OverallResult success="true" skips="0"/>
  </TestCase>
  <TestCase name="generated" filename="catch2.cc" line="22">
    <BenchmarkResults name="nap" samples="3" resamples="100" iterations="1" clockResolution="39.3994" estimatedDuration="3.30212e+06">
      <!-- All values in nano seconds -->
      <mean value="1.08874e+06" lowerBound="1.08215e+06" upperBound="1.09532e+06" ci="0.95"/>
      <standardDeviation value="9037.9" lowerBound="0" upperBound="9307.88" ci="0.95"/>
      <outliers variance="0.222222" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
    </BenchmarkResults>
    <BenchmarkResults name="nap" samples="3" resamples="100" iterations="1" clockResolution="39.3994" estimatedDuration="6.28542e+06">
      <!-- All values in nano seconds -->
      <mean value="2.08899e+06" lowerBound="2.08226e+06" upperBound="2.09227e+06" ci="0.95"/>
      <standardDeviation value="4761.02" lowerBound="214.018" upperBound="4864.42" ci="0.95"/>
      <outliers variance="0.222222" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
    </BenchmarkResults>
    <OverallResult success="true" skips="0"/>
  </TestCase>
  <TestCase name="throws" filename="catch2.cc" line="27">
    <BenchmarkResults name="nap">
      <failed message="no GPU"/>
    </BenchmarkResults>
    <Exception filename="catch2.cc" line="27">
      no GPU
    </Exception>
    <OverallResult success="false" skips="0"/>
  </TestCase>
  <TestCase name="wrong" filename="catch2.cc" line="31">
    <BenchmarkResults name="nap" samples="3" resamples="100" iterations="1" clockResolution="39.3994" estimatedDuration="3.27816e+06">
      <!-- All values in nano seconds -->
      <mean value="1.08792e+06" lowerBound="1.0617e+06" upperBound="1.12732e+06" ci="0.95"/>
      <standardDeviation value="28363.1" lowerBound="0" upperBound="30935.9" ci="0.95"/>
      <outliers variance="0.222222" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
    </BenchmarkResults>
    <Expression success="false" type="CHECK" filename="catch2.cc" line="33">
      <Original>
        banner == -5
      </Original>
      <Expanded>
        16 == -5
      </Expanded>
    </Expression>
    <OverallResult success="false" skips="0"/>
  </TestCase>
  <TestCase name="no benchmark" filename="catch2.cc" line="36">
    <OverallResult success="true" skips="0"/>
  </TestCase>
  <TestCase name="absent" filename="catch2.cc" line="39">
    <Skip filename="catch2.cc" line="39">
      no AVX
    </Skip>
    <OverallResult success="true" skips="1"/>
  </TestCase>
  <OverallResults successes="1" failures="2" expectedFailures="0" skips="1"/>
  <OverallResultsCases successes="3" failures="2" expectedFailures="0" skips="1"/>
</Catch2TestRun>
