Acme <starting>
<?xml version="1.0" encoding="UTF-8"?>
<Catch name="bench">
  <Group name="bench">
    <TestCase name="naps" filename="catch2.cc" line="17">
      <Section name="short" filename="catch2.cc" line="18">
        <BenchmarkResults name="a &lt; b" samples="3" resamples="100" iterations="1" clockResolution="700.311" estimatedDuration="6.29012e+06">
          <!--All values in nano seconds-->
          <mean value="1.61826e+06" lowerBound="1.0946e+06" upperBound="2.13511e+06" ci="0.95"/>
          <standardDeviation value="726161" lowerBound="0" upperBound="730934" ci="0.95"/>
          <outliers variance="0.655171" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
        </BenchmarkResults>
        <OverallResults successes="0" failures="0" expectedFailures="0"/>
      </Section>
      <Section name="long" filename="catch2.cc" line="19">
        <BenchmarkResults name="a &lt; b" samples="3" resamples="100" iterations="1" clockResolution="700.311" estimatedDuration="1.25255e+07">
          <!--All values in nano seconds-->
          <mean value="6.90166e+06" lowerBound="3.98566e+06" upperBound="1.27137e+07" ci="0.95"/>
          <standardDeviation value="4.10975e+06" lowerBound="0" upperBound="4.11444e+06" ci="0.95"/>
          <outliers variance="0.660138" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
        </BenchmarkResults>
        <OverallResults successes="0" failures="0" expectedFailures="0"/>
      </Section>
      <OverallResult success="true"/>
    </TestCase>
    <TestCase name="generated" filename="catch2.cc" line="22">
      <BenchmarkResults name="nap" samples="3" resamples="100" iterations="1" clockResolution="700.311" estimatedDuration="6.56729e+06">
        <!--All values in nano seconds-->
        <mean value="5.6217e+06" lowerBound="1.70392e+06" upperBound="1.28918e+07" ci="0.95"/>
        <standardDeviation value="5.18719e+06" lowerBound="0" upperBound="5.54058e+06" ci="0.95"/>
        <outliers variance="0.663948" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <BenchmarkResults name="nap" samples="3" resamples="100" iterations="1" clockResolution="700.311" estimatedDuration="1.16301e+07">
        <!--All values in nano seconds-->
        <mean value="5.01725e+06" lowerBound="2.13814e+06" upperBound="6.65865e+06" ci="0.95"/>
        <standardDeviation value="2.09501e+06" lowerBound="0" upperBound="2.32129e+06" ci="0.95"/>
        <outliers variance="0.65339" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <OverallResult success="true"/>
    </TestCase>
    <TestCase name="throws" filename="catch2.cc" line="27">
      <BenchmarkResults name="nap">
        <failed message="no GPU"/>
      </BenchmarkResults>
      <OverallResult success="true"/>
    </TestCase>
    <TestCase name="wrong" filename="catch2.cc" line="31">
      <BenchmarkResults name="nap" samples="3" resamples="100" iterations="1" clockResolution="700.311" estimatedDuration="6.24104e+06">
        <!--All values in nano seconds-->
        <mean value="2.55235e+06" lowerBound="1.1004e+06" upperBound="5.45526e+06" ci="0.95"/>
        <standardDeviation value="2.05267e+06" lowerBound="1373.2" upperBound="2.05336e+06" ci="0.95"/>
        <outliers variance="0.663088" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <Expression success="false" type="CHECK" filename="catch2.cc" line="33">
        <Original>
          banner == -5
        </Original>
        <Expanded>
          16 == -5
        </Expanded>
      </Expression>
      <OverallResult success="false"/>
    </TestCase>
    <TestCase name="no benchmark" filename="catch2.cc" line="36">
      <OverallResult success="true"/>
    </TestCase>
    <OverallResults successes="1" failures="1" expectedFailures="0"/>
    <OverallResultsCases successes="4" failures="1" expectedFailures="0"/>
  </Group>
  <OverallResults successes="1" failures="1" expectedFailures="0"/>
  <OverallResultsCases successes="4" failures="1" expectedFailures="0"/>
</Catch>
