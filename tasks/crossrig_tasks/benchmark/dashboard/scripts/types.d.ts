// What page_data.py gives the page. A commit goes by its place in `commits`.

type Commit = [id: string, subject: string, seconds: number | null];

interface Series {
  /** Names it in the address. */
  key: string;
  id: string;
  name: string;
  metric: string;
  unit: string;
  better: "lower" | "higher";
  device: string;
  model: string;
  batch: number | null;
  emulated: boolean;
  exact: boolean;
  /** The standard deviation of a result, as a share of it. */
  noise: number;
  removed: boolean;
  /** Which of `Data.places` has the commits of its results. */
  places: number;
  /** Base 64 of floats: 64 bits wide if it is exact, and otherwise 32. */
  values: string;
  /** These three go by the places of its results. */
  levels: [start: number, end: number, level: number][];
  settings: [start: number, machine: number | null, environment: number][];
  dirty: number[];
  /** The commits at which it failed. */
  failed: number[];
}

interface Change {
  series: number;
  /** The commits of the results on its two sides. */
  span: [number, number];
  /** The suspects, the oldest first. */
  commits: number[];
  base: number;
  head: number;
  change: number | null;
  direction: "regressed" | "improved";
  status: "confirmed" | "suspected" | "accepted" | "mended" | "cleared" | "external";
  evidence: string;
  measured: number | null;
  gradual: boolean;
  reason: string | null;
  mendedBy: number[];
  isAFix: boolean;
  causes: { name: string; share: number | null; file: string }[];
  notes: string[];
  command: string | null;
}

interface Failure {
  name: string;
  id: string;
  device: string;
  commits: number[];
  has_run: boolean;
  reason: string | null;
}

interface Data {
  /** The first `measured` have results, and are in order. The others are suspects that have none. */
  commits: Commit[];
  measured: number;
  commitUrl: string | null;
  /** What `crossrig accept` needs to find this history. */
  acceptOptions: string;
  notes: string[];
  series: Series[];
  /** Each is base 64 of 32-bit integers. */
  places: string[];
  settings: string[];
  changes: Change[];
  events: { commits: number[]; changes: number[] }[];
  failures: Failure[];
}

interface Line {
  label: string;
  xs: ArrayLike<number>;
  ys: ArrayLike<number>;
}

interface View {
  title: string;
  /** Whether the filters apply to it. */
  isFiltered: boolean;
  draw(address: URLSearchParams): Child[];
}

type Child = Node | string | false | null | undefined;
type Row = (string | number | null)[];
