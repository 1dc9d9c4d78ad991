//! The rules, as data. A smaller set is the start of a larger one.
//!
//! Of every ten rules, two test fields, four look for substrings, two for regexes, one counts and one is a sequence.
//! Their words are those of the ordinary log lines, so that a prefilter meets many near misses.

use fastrand::Rng;

pub const PROGRAMS: [&str; 16] = [
    "sshd", "sudo", "cron", "kernel", "nginx", "postfix", "systemd", "dockerd", "named", "auditd", "mysqld", "haproxy",
    "kubelet", "smbd", "dovecot", "ntpd",
];

pub const WORDS: [&str; 64] = [
    "session",
    "opened",
    "closed",
    "request",
    "denied",
    "timeout",
    "socket",
    "mount",
    "volume",
    "token",
    "expired",
    "shadow",
    "config",
    "reload",
    "worker",
    "queue",
    "backup",
    "restore",
    "cipher",
    "handshake",
    "module",
    "loaded",
    "route",
    "upstream",
    "cache",
    "flush",
    "commit",
    "replica",
    "lease",
    "renewed",
    "policy",
    "audit",
    "shell",
    "exec",
    "script",
    "payload",
    "upload",
    "archive",
    "proxy",
    "tunnel",
    "agent",
    "signal",
    "thread",
    "memory",
    "quota",
    "inode",
    "packet",
    "filter",
    "domain",
    "record",
    "client",
    "server",
    "failed",
    "retry",
    "admin",
    "secret",
    "export",
    "import",
    "service",
    "started",
    "stopped",
    "image",
    "network",
    "device",
];

/// The `within` of the counts and sequences, in seconds.
pub const WINDOW: u64 = 60;
pub const COUNT: usize = 5;

pub enum Text {
    Contains(String),
    /// With a text that it matches.
    Regex(String, String),
}

/// All of these must hold.
#[derive(Default)]
pub struct Test {
    pub program: Option<&'static str>,
    pub code: Option<u32>,
    pub text: Option<Text>,
}

pub enum Rule {
    Single(Test),
    /// [`COUNT`] events of one host.
    Count(Test),
    /// One and then the other, for one user.
    Sequence(Test, Test),
}

pub fn word(rng: &mut Rng) -> &'static str {
    WORDS[rng.usize(..WORDS.len())]
}

fn substring(rng: &mut Rng) -> Option<Text> {
    let (one, other) = (word(rng), word(rng));
    Some(Text::Contains(match rng.u32(..4) {
        0 => format!("/{one}/{other}.sh"),
        1 => format!("--{one}-{other}"),
        2 => format!("{one}_{other}"),
        _ => format!("{one} not {other}"),
    }))
}

/// The fifth kind has no literal to look for first.
fn regex(rng: &mut Rng, kind: usize) -> Option<Text> {
    let ([a, b, c], port) = ([(); 3].map(|()| word(rng)), rng.u32(100..1000));
    let (regex, sample) = match kind {
        0 => (format!(r"{a}\s+-\w+\s+{b}"), format!("{a} -rf {b}")),
        1 => (format!(r"(?i){a}\.exe.*{b}"), format!("{}.EXE /c {b}", a.to_uppercase())),
        2 => (format!(r"({a}|{b})=\d+ {c}"), format!("{b}=42 {c}")),
        3 => (format!(r"/{a}/[0-9a-f]{{8}}\.{b}\b"), format!("/{a}/0badf00d.{b}")),
        _ => (format!(r"\b\d+(\.\d+){{3}}\W{port}\b"), format!("10.1.2.3:{port}")),
    };
    Some(Text::Regex(regex, sample))
}

/// Chooses the rules and the streams. It is fixed when the bench is built.
pub fn seed() -> u64 {
    option_env!("SEED").map_or(1, |seed| seed.parse().expect("SEED is a whole number"))
}

pub fn rules(count: usize) -> Vec<Rule> {
    let rng = &mut Rng::with_seed(seed());
    let program = |rng: &mut Rng| Some(PROGRAMS[rng.usize(..PROGRAMS.len())]);
    let fields = |rng: &mut Rng| Test { program: program(rng), code: Some(rng.u32(1000..5000)), text: None };
    let rule = |number: usize| match number % 10 {
        0 | 5 => Rule::Single(fields(rng)),
        1 | 6 => Rule::Single(Test { text: substring(rng), ..Test::default() }),
        2 | 7 => Rule::Single(Test { program: program(rng), code: None, text: substring(rng) }),
        3 => Rule::Single(Test { text: regex(rng, number / 10 % 4), ..Test::default() }),
        8 => Rule::Single(Test { program: program(rng), code: None, text: regex(rng, number / 10 % 5) }),
        4 => Rule::Count(Test { program: program(rng), code: None, text: substring(rng) }),
        _ => Rule::Sequence(Test { text: substring(rng), ..Test::default() }, fields(rng)),
    };
    (0..count).map(rule).collect()
}
