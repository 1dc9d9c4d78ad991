//! Logins, from OpenSSH's log.

matchregex::rules! {
    pub(super) rules {
        // The client chooses the user name, which may itself hold " from ". The last one is the server's.
        let address: &str = Capture(message, r"^.* from (\S+) port \d+").unwrap_or("");
        let user: &str = Capture(message, r" for (?:invalid user )?(.*) from \S+ port").unwrap_or("");
        predicates: {
            failure = matches!(program.as_str(), "sshd" | "sshd-session") && message.starts_with("Failed password "),
            login = matches!(program.as_str(), "sshd" | "sshd-session") && message.starts_with("Accepted "),
        };

        /// One alert for as long as the address keeps trying.
        rule PasswordGuessing {
            partition_by: address;
            pattern: -> failure{5};
            within: 1 min;
            after_match: skip_until(not failure for 10 min);
            output: struct Guesses { address: String, failures: Vec<Log> = Collect(event) };
        }

        rule GuessedPassword {
            partition_by: address;
            pattern: guessing -> login;
            predicates: { guessing = PasswordGuessing };
            within: 15 min;
            after_match: skip_past_last;
            output: Alert = Critical.alert(
                format!("{address} logged in as {} after guessing", login.user),
                [guessing.failures, Collect(login.event)].concat(),
            );
        }

        /// Slower than guessing, and never the same name twice.
        rule PasswordSpraying {
            partition_by: address;
            pattern: failure -> another{3};
            predicates: {
                another = program.starts_with("sshd") && message.starts_with("Failed password ")
                    && CountDistinct(user) == Count(),
            };
            within: 30 min;
            after_match: skip_for(1 h);
            output: Alert = Medium.alert(format!("{address} tried {}", Collect(user).join(", ")), Collect(event));
        }

        rule LoginFromTwoPlaces {
            partition_by: user;
            pattern: login -> elsewhere;
            predicates: {
                elsewhere = program.starts_with("sshd") && message.starts_with("Accepted ") && address != login.address,
            };
            within: 2 min;
            after_match: skip_past_last;
            output: Alert = Low.alert(format!("{user} logged in from {} and {address}", login.address), Collect(event));
        }

        rule RootPasswordLogin {
            pattern: root;
            predicates: { root = program.starts_with("sshd") && message.starts_with("Accepted password for root from") };
            output: Alert = High.about(format!("root logged in by password from {address}"), &event);
        }
    }
}
