package acme;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;

@State(Scope.Benchmark)
public class Naps {
  @Param({"1", "2"})
  public int ms;

  @Benchmark
  @BenchmarkMode(Mode.All)
  @OutputTimeUnit(TimeUnit.MILLISECONDS)
  public void nap() throws InterruptedException {
    Thread.sleep(ms);
  }

  @Benchmark
  public void often() throws InterruptedException {
    Thread.sleep(ms);
  }
}
