//! Reports each address that fails five SSH logins within a minute, once for as long as it keeps trying.
//!
//! `cargo run --example ssh_bursts -- [FILE]`
//!
//! FILE is a log such as `/var/log/auth.log`, or the output of `journalctl -u ssh`. Without one, the program reads a
//! made-up sample. Events borrow from the log's text, and the matcher copies only what it must remember.

use anyhow::Result;
use jiff::civil::DateTime;
use matchregex::prelude::*;
use matchregex_examples::auth_log::{self, Failure};
use matchregex_examples::program;
use std::process::ExitCode;
use std::time::Duration;

matchregex! {
    struct Bursts {
        input: Failure<'_> { at: DateTime, stamp: &str, user: &str, address: &str };
        partition_by: address;
        time: at;
        pattern: -> failure{5};
        predicates: { failure = true };
        within: 60 s;
        after_match: skip_until(not failure for 10 min);
        output: struct Burst {
            address: String,
            began: String = First(stamp),
            seconds: f64 = Delta(at),
            users: usize = CountDistinct(user),
        };
    }
}

const SAMPLE: &str = "\
Mar  1 09:14:50 gate sshd[811]: Failed password for root from 203.0.113.7 port 40112 ssh2
Mar  1 09:14:53 gate sshd[812]: Failed password for invalid user admin from 203.0.113.7 port 40114 ssh2
Mar  1 09:14:55 gate sshd[813]: Failed password for deploy from 192.0.2.40 port 51820 ssh2
Mar  1 09:14:58 gate sshd[814]: Failed password for invalid user test from 203.0.113.7 port 40116 ssh2
Mar  1 09:15:01 gate CRON[815]: pam_unix(cron:session): session opened for user root(uid=0)
Mar  1 09:15:02 gate sshd[813]: Accepted password for deploy from 192.0.2.40 port 51820 ssh2
Mar  1 09:15:04 gate sshd[816]: Failed password for root from 203.0.113.7 port 40118 ssh2
Mar  1 09:15:09 gate sshd[817]: Failed password for invalid user oracle from 203.0.113.7 port 40120 ssh2
Mar  1 09:15:30 gate sshd[818]: Failed password for root from 203.0.113.7 port 40122 ssh2
Mar  1 09:15:41 gate sshd[818]: message repeated 5 times: [ Failed password for root from 203.0.113.7 port 40122 ssh2]
Mar  1 11:02:10 gate sshd[902]: Failed password for root from 2001:db8::9 port 33001 ssh2
Mar  1 11:02:22 gate sshd[902]: message repeated 4 times: [ Failed password for root from 2001:db8::9 port 33001 ssh2]
";

fn main() -> ExitCode {
    program::run("ssh_bursts [FILE]", |arguments| arguments.read(|| SAMPLE.to_owned(), |log, _| report(log)))
}

fn report(log: &str) -> Result<String> {
    // A log that was pasted from a web page has no-break spaces.
    let log = log.replace('\u{a0}', " ");
    let mut report = String::new();
    // The failures are sorted, and months may pass between two.
    let mut matcher = Bursts::new().with_max_jump(Duration::MAX);
    matcher.push_all(&auth_log::failures(&log)?, |Burst { address, began, seconds, users }| {
        let (address, plural) = (address.escape_debug(), if users == 1 { "" } else { "s" });
        report += &format!("{began}: 5 failed logins in {seconds:.0} s from {address}, as {users} user{plural}\n");
    })?;
    Ok(report)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log(stamps: [&str; 5], user: &str) -> String {
        let line =
            |stamp| format!("{stamp} h sshd-session[1]: Failed password for {user} from 192.0.2.1 port 2 ssh2\r\n");
        stamps.map(line).concat()
    }

    #[test]
    fn the_sample_has_two_bursts() {
        let expected = "Mar  1 09:14:50: 5 failed logins in 19 s from 203.0.113.7, as 4 users\n\
                        Mar  1 11:02:10: 5 failed logins in 12 s from 2001:db8::9, as 1 user\n";
        assert_eq!(report(SAMPLE).unwrap(), expected);
        assert_eq!(report(&SAMPLE.replace(' ', "\u{a0}")).unwrap(), expected);
    }

    #[test]
    fn a_burst_may_span_any_midnight_with_its_lines_out_of_order() {
        for (before, after) in [
            ("Dec 31 23:59:50", "Jan  1 00:00:10"),
            ("Feb 28 23:59:50", "Mar 01 00:00:10"),
            ("Feb 28 23:59:50", "Feb 29 00:00:10"),
            ("2024-10-27T02:59:50.123456+02:00", "2024-10-27T02:00:10.123456+0100"),
        ] {
            let expected = format!("{before}: 5 failed logins in 20 s from 192.0.2.1, as 1 user\n");
            assert_eq!(report(&log([before, after, before, after, after], "root")).unwrap(), expected);
        }
    }

    #[test]
    fn slow_failures_are_no_burst() {
        let stamps = ["May  1 10:00:00", "May  1 10:00:20", "May  1 10:00:40", "May  1 10:01:00", "May  1 10:01:01"];
        assert_eq!(report(&log(stamps, "root")).unwrap(), "");
    }

    #[test]
    fn months_may_pass_between_failures() {
        let stamps = ["Jan  1 10:00:00", "Mar  1 10:00:00", "May  1 10:00:00", "Jul  1 10:00:00", "Sep  1 10:00:00"];
        assert_eq!(report(&log(stamps, "root")).unwrap(), "");
    }

    #[test]
    fn a_user_name_cannot_pose_as_the_address() {
        let report = report(&log(["May  1 10:00:00"; 5], "x from 198.51.100.1 port 1 ssh2")).unwrap();
        assert!(report.contains("from 192.0.2.1,"), "{report}");
    }

    #[test]
    fn a_bad_file_gets_its_cause() {
        assert!(report(&log(["yesterday"; 5], "root")).unwrap_err().to_string().starts_with("line 1: no time like"));
        assert!(report("a,b\n1,2\n").unwrap_err().to_string().starts_with("no line is from sshd"));
    }
}
