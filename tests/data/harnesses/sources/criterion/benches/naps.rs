use criterion::{criterion_group, criterion_main, BenchmarkId, Criterion, Throughput};
use std::{thread::sleep, time::Duration};

fn naps(c: &mut Criterion) {
    c.bench_function("nap 1", |b| b.iter(|| sleep(Duration::from_millis(1))));
    let mut group = c.benchmark_group("a group with a long name");
    group.throughput(Throughput::Elements(10));
    for us in [200, 2000] {
        group.bench_function(BenchmarkId::new("nap", us), |b| b.iter(|| sleep(Duration::from_micros(us))));
    }
}

criterion_group!(benches, naps);
criterion_main!(benches);
