use super::*;
use crate::log::Log;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A folder for one run's files.
struct Folder(PathBuf);

impl Folder {
    fn new(name: &str, input: &str) -> Self {
        let path = std::env::temp_dir().join(format!("matchregex-detect-{name}-{}", std::process::id()));
        fs::create_dir_all(&path).unwrap();
        fs::write(path.join("input"), input).unwrap();
        Self(path)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.join(name)).unwrap_or_default()
    }

    fn records(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).unwrap();
    }
}

fn options(folder: &Path) -> Options {
    let [input, alerts, rejects, state, metrics] =
        ["input", "alerts", "rejects", "state", "metrics"].map(|name| Some(folder.join(name)));
    Options { input, follow: false, alerts, rejects, state, save_every: 97, metrics }
}

#[test]
fn the_sample_sets_off_each_rule_once_and_has_a_bad_and_a_late_line() {
    let folder = Folder::new("sample", "");
    run(&Options { input: None, ..options(&folder.0) }).unwrap();
    let alerts = folder.records("alerts");
    let fired: BTreeSet<_> = alerts.iter().map(|alert| alert["rule"].as_str().unwrap()).collect();
    assert_eq!(fired, rules::Detections::new().counters().map(|(rule, _)| rule).collect());
    assert_eq!(alerts.len(), 21);

    let guessed = alerts.iter().find(|alert| alert["rule"] == "GuessedPassword").unwrap();
    let lines: Vec<_> = guessed["evidence"].as_array().unwrap().iter().map(|log| &log["line"]).collect();
    assert_eq!(guessed["summary"], "203.0.113.7 logged in as root after guessing");
    assert_eq!(lines, [3, 4, 5, 6, 7, 9]);

    let causes: Vec<_> =
        folder.records("rejects").iter().map(|it| it["cause"].as_str().unwrap()[..7].to_owned()).collect();
    assert_eq!(causes, ["no time", "late ev"]);
    assert!(folder.read("metrics").contains("detect_rule_matches_total{rule=\"Scanning\"} 1\n"));
}

/// The sample over and over, two hours apart, with some lines left out.
fn long_log(rng: &mut fastrand::Rng) -> String {
    let start: Timestamp = "2026-03-02T09:00:00Z".parse().unwrap();
    let copies = (0..60).flat_map(|copy| input::SAMPLE.lines().map(move |line| (copy, line)));
    let shifted = copies.filter(|_| rng.u32(..30) > 0).map(|(copy, line)| match Log::parse(line, 0, start) {
        Ok(log) => {
            serde_json::to_string(&Log { time: log.time + SignedDuration::from_hours(2 * copy), ..log }).unwrap()
        }
        Err(_) => line.to_owned(),
    });
    shifted.map(|line| line + "\n").collect()
}

const CHILD_FOLDER: &str = "DETECT_TEST_FOLDER";

#[test]
fn killed_at_random_points_it_ends_with_the_outputs_of_an_unbroken_run() {
    if let Some(folder) = std::env::var_os(CHILD_FOLDER) {
        return run(&options(Path::new(&folder))).unwrap();
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let log = long_log(&mut rng);
    let (unbroken, broken) = (Folder::new("unbroken", &log), Folder::new("broken", &log));
    run(&Options { state: None, save_every: u64::MAX, ..options(&unbroken.0) }).unwrap();
    let expected = unbroken.read("alerts");

    // The child is this test again. It is killed once it has written so much.
    let mut points: Vec<_> = (0..15).map(|_| rng.u64(..expected.len() as u64)).collect();
    points.sort_unstable();
    let mut kills = 0;
    for point in points {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let mut child =
            command.arg("killed_at_random").env(CHILD_FOLDER, &broken.0).stdout(Stdio::null()).spawn().unwrap();
        let written = || fs::metadata(broken.0.join("alerts")).map_or(0, |file| file.len());
        let point = point.max(written());
        while written() <= point && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(200));
        }
        child.kill().unwrap();
        kills += usize::from(!child.wait().unwrap().success());
    }
    run(&options(&broken.0)).unwrap();
    assert!(kills > 0 && expected.lines().count() > 1000);
    assert!(broken.read("alerts") == expected, "the alerts differ");
    assert_eq!(broken.read("rejects"), unbroken.read("rejects"));
}

#[test]
fn a_pause_after_a_corrupt_time_makes_no_later_line_late() {
    let folder = Folder::new("pause", "");
    let options = options(&folder.0);
    let mut service = Service::start(&options).unwrap();
    for time in ["2026-03-02T09:00:00Z", "2026-03-02T09:00:10Z", "2062-03-02T09:00:20Z", "Mar  2 09:00:30"] {
        let line = format!("{time} gate kernel: eth0 entered promiscuous mode");
        service.take(line.as_bytes(), &Default::default()).unwrap();
        service.wait(Duration::from_secs(6)).unwrap();
    }
    service.finish().unwrap();
    let times: Vec<_> = folder.records("alerts").iter().map(|alert| alert["evidence"][0]["time"].clone()).collect();
    assert_eq!(times, ["2026-03-02T09:00:00Z", "2026-03-02T09:00:10Z", "2026-03-02T09:00:30Z"]);
    assert_eq!(folder.records("rejects").len(), 1);
}

#[test]
fn a_line_that_rsyslog_has_folded_counts_as_often_as_it_says() {
    let failure = "Failed password for root from 203.0.113.7 port 22 ssh2";
    let log = [failure.to_owned(), format!("message repeated 4 times: [ {failure}]")];
    let folder = Folder::new("folded", &log.map(|it| format!("Mar  2 09:00:00 gate sshd[8]: {it}\n")).concat());
    run(&options(&folder.0)).unwrap();
    let [alert] = &folder.records("alerts")[..] else { panic!("not one alert") };
    assert_eq!((&alert["rule"], &alert["evidence"][4]["message"]), (&"PasswordGuessing".into(), &failure.into()));
}

#[tokio::test]
async fn a_followed_file_gives_whole_lines_as_it_grows_and_after_it_is_rotated() {
    let folder = Folder::new("follow", "one\ntw");
    let (options, path) = (Options { follow: true, ..options(&folder.0) }, folder.0.join("input"));
    let mut input = Input::open(&options, &Default::default()).unwrap();
    assert_eq!(input.next().await.unwrap().unwrap(), b"one\n");
    while !input.is_drained() {
        assert!(tokio::time::timeout(Duration::from_millis(5), input.next()).await.is_err());
    }
    std::io::Write::write_all(&mut fs::File::options().append(true).open(&path).unwrap(), b"o\n").unwrap();
    assert_eq!(input.next().await.unwrap().unwrap(), b"two\n");
    fs::rename(&path, folder.0.join("input.1")).unwrap();
    fs::write(&path, "three, and longer\n").unwrap();
    assert_eq!(input.next().await.unwrap().unwrap(), b"three, and longer\n");
    assert_eq!(input.position().line, 1);
}

#[test]
fn lines_that_end_in_a_carriage_return_alone_are_not_taken_for_one() {
    let error = Log::parse(&input::SAMPLE.replace('\n', "\r"), 1, Timestamp::UNIX_EPOCH).unwrap_err();
    assert!(error.to_string().starts_with("a carriage return"), "{error}");
}

#[test]
fn a_time_with_no_year_crosses_new_year() {
    let log = Log::parse("<38>Jan  1 00:00:02 gate sshd[8]: hello: there", 7, "2025-12-31T23:59:58Z".parse().unwrap())
        .unwrap();
    assert_eq!(
        (log.time.to_string(), &*log.program, &*log.message),
        ("2026-01-01T00:00:02Z".into(), "sshd", "hello: there")
    );
}
