#!/bin/sh
# Writes the files beside it again, with the real tools: `sh make.sh TOOL NAME`. README.md lists the calls.
# The compiler takes $CXXFLAGS and $LDFLAGS, and Java $CLASSPATH. Some benchmarks fail on purpose.
set -u
here=$(cd "$(dirname "$0")" && pwd)
out="$here/$2"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$here/sources/." "$work"
cd "$work" || exit
compile() { eval "c++ -std=c++17 -w ${CXXFLAGS-} $* ${LDFLAGS-} -o bench"; }

case $1 in
google-benchmark)
  compile google_benchmark.cc -lbenchmark -lpthread
  ./bench --benchmark_format=json | sed 's/"host_name": ".*"/"host_name": "box"/' >"$out.txt"
  ;;
hyperfine)
  hyperfine --shell=default -r 8 --export-json "$out-shell.json" 'echo 1' uname
  hyperfine -N -i -r 2 -L x a,b --export-json "$out-names.json" 'sleep 0.01' 'false {x}'
  hyperfine -N -r 2 --export-json "$out-twice.json" -n nap -n nap 'sleep 0.01' 'sleep 0.05'
  ;;
catch2)
  compile catch2.cc
  ./bench --reporter xml --order decl --benchmark-samples 3 --benchmark-resamples 100 >"$out.xml"
  ./bench naps --benchmark-samples 3 --benchmark-resamples 100 >"$out-console.txt"
  ;;
nanobench)
  compile -O2 nanobench.cc
  ./bench >"$out.txt"
  ;;
go)
  cd go || exit
  go test -p 1 -run NONE -bench . -benchtime 2x -benchmem -count 2 -cpu 1,2 ./... >"$out.txt"
  go test -p 1 -run NONE -bench . -benchtime 2x -cpu 2 -json ./... >"$out.jsonl"
  # A panic's trace names folders of this machine.
  sed -i -E '/(\t|\\t)\//d' "$out.txt" "$out.jsonl"
  ;;
criterion)
  cd criterion || exit
  mkdir src && touch src/lib.rs
  run() { cargo bench --profile dev --bench naps -- --sample-size 10 --warm-up-time 1 --measurement-time 1 --noplot "$@"; }
  export CRITERION_HOME="$work/saved"
  run --output-format bencher >"$out-bencher.txt"
  run --color always >"$out.txt"
  find "$CRITERION_HOME" -path '*/new/*.json' | sort | xargs -d '\n' cat >"$out-saved.json"
  ;;
jmh)
  javac -d classes jmh/Naps.java
  java -cp "$CLASSPATH:classes" org.openjdk.jmh.Main -f 1 -wi 0 -i 2 -r 5ms -jvm java -rf json -rff "$out.json"
  ;;
esac
