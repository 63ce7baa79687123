// Where everything is in a thread's memory. The bundler writes these into the probes as numbers, which it does only for
// a file that imports nothing.

export const MAX_FUNCTIONS = 524_288;
export const MAX_SITES = 524_288;
export const MAX_NODES = 524_288;
export const MAX_HISTOGRAMS = 8192;
export const MAX_LATENCIES = 8192;
export const MAX_CHAINS = 65_536;
export const MAX_WAITING = 8192;
export const MAX_TALLIES = 262_144;
export const MAX_SENDERS = 8192;
/** Float64s in the ring of events. A power of two. */
export const RING = 131_072;

// Indexes into `words`.
/** The frames on the shadow stack. The innermost is `stack[words[DEPTH]]`, and `stack[0]` is no frame. */
export const DEPTH = 0;
/** A probe at this depth or less takes the slow path. It is `OPENED`, or `RAISED` when the clock must be read. */
export const GATE = 1;
/** Calls and resumes since the clock was last read. */
export const PROBES = 2;
/** Frames up to this depth have been seen by a clock reading, and have a start time. */
export const OPENED = 3;
/** Frames up to this depth have a node in the calling-context tree. */
export const RESOLVED = 4;
export const FUNCTIONS = 5;
export const SITES = 6;
export const NODES = 7;
export const HISTOGRAMS = 8;
export const TALLIES = 9;
export const SENDERS = 10;
export const RING_WRITE = 11;
export const RING_READ = 12;
/** Held while writing the thread's files. */
export const LOCK = 13;
/** 1 while the thread wants ticks. The helper clears it when the thread has gone idle. */
export const TICKING = 14;
/** 1 while time is left out of the totals: in a pause, or during our own work. */
export const UNTIMED = 15;
/** 1 once the thread has written its own last checkpoint. */
export const ENDED = 16;
export const THINNED = 17;
export const LIMITS = 18;
/** 1 once the recording has been given up. */
export const FAILED = 19;
export const LATENCIES = 20;
export const CHAINS = 21;
/** The chain of the outermost frame, if that is an async call which has resumed. */
export const RESUMED_CHAIN = 22;
/** The rows of `waiting` that have ever been used. */
export const WAITING = 23;

export const RAISED = 1_073_741_823;

// Indexes into `floats`. Times are microseconds since the process started.
/** The last clock reading that the thread has accounted for. */
export const NOW = 0;
/** `NOW`, less all the time that was left out. Durations in totals are differences of this. */
export const RUN = 1;
/** The estimated cost of all probes so far, plus one. */
export const OVERHEAD = 2;
export const EXACT_COST = 3;
export const TICK_COST = 4;
export const COUNT_COST = 5;
export const REPAIRS = 7;
/** The helper's latest tick, and the first that the thread hasn't seen yet. */
export const LAST_TICK = 8;
export const FIRST_TICK = 9;
export const TICKS = 10;
export const TICKED = 11;
/** Four, by event kind: the highest threshold that has been in force. */
export const THRESHOLDS = 12;
/** When the runtime loaded. */
export const STARTED = 16;
/** Our own time, taken from a running function by an interrupt, that the thread has yet to leave out. */
export const STOLEN = 17;
/** When the sampler last saved, or 0 if it is not to be interrupted. */
export const COLLECTED = 18;
/** The count of calls at which a test runner said that the thread may be killed, plus one. */
export const SETTLED = 23;
/** The latest tick that was the first unseen one, and came late. */
export const LATE_TICK = 24;
/** Of the gaps between ticks in which probes ran: their number, the sum of their squares, and the longest. */
export const GAPS = 25;
export const GAP_SQUARES = 26;
export const LONGEST_GAP = 27;
/** Running time that the ticks are known to have missed or misplaced. */
export const MISSED = 28;

// A function's row of `stats`. While its outermost call is open, TOTAL and INNER_OVERHEAD have had the start value
// subtracted and are negative. So one number says both what is settled and what is open, and can't be read torn.
export const STATS = 12;
export const SELF = 0;
export const TOTAL = 1;
export const INNER_OVERHEAD = 2;
export const MAX = 3;
export const WAIT = 4;
export const RESUMES = 5;
export const EXACT_CALLS = 6;
export const TIMED_CALLS = 7;
/** From 1, or 0 for none. */
export const HISTOGRAM = 8;
/** 1 once the calls of a brief function are only counted. */
export const BRIEF = 9;
/** Of an async function, or of a plain one that returned a promise. */
export const ENDED_CALLS = 10;
/** 1 once a call has returned something that may be a thenable, and can't be followed. */
export const UNKNOWN_LATENCY = 11;

// A row of `latencies`. The key is that of `LATENCY_ROWS`.
export const LATENCY = 3;
export const LATENCY_KEY = 0;
export const EXACT_LATENCIES = 1;
export const LONGEST_LATENCY = 2;

// A frame's row of `frames`, valid once it is opened. STRETCH is set when it is pushed, by async calls alone.
export const FRAME = 5;
export const START = 0;
export const RUN_START = 1;
export const OUTERMOST = 2;
export const NODE = 3;
export const STRETCH = 4;

// Values of STRETCH.
export const SYNCHRONOUS = 0;
export const FIRST_STRETCH = 1;
export const RESUMED_STRETCH = 2;

// A site's row of `waits`.
export const WAITS = 5;
export const ENDED_WAITS = 0;
export const WAITED = 1;
export const LONGEST_WAIT = 2;
export const BEGUN_WAITS = 3;
export const BLOCKED = 4;
