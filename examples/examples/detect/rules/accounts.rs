//! Accounts, and commands that are run through sudo.

matchregex::rules! {
    pub(super) rules {
        let sudoer: &str = Capture(message, r"^\s*(\S+) : ").unwrap_or("");
        let account: &str = Capture(message, r"(?:new user: name=|add '|delete user ')([^,']+)").unwrap_or("");
        predicates: { created = program == "useradd" && message.starts_with("new user: ") };

        rule NotInSudoers {
            pattern: refused;
            predicates: { refused = program == "sudo" && message.contains("user NOT in sudoers") };
            output: Alert = Medium.about(format!("{sudoer} tried sudo without the right to"), &event);
        }

        rule DownloadIntoShell {
            pattern: piped;
            predicates: { piped = program == "sudo" && Matches(message, r"COMMAND=.*\b(curl|wget)\b.*\|\s*(ba|da|z)?sh\b") };
            output: Alert = High.about(format!("{sudoer} piped a download into a shell"), &event);
        }

        rule ReverseShell {
            pattern: shell;
            predicates: { shell = program == "sudo" && (message.contains("/dev/tcp/") || Matches(message, r"\bnc(at)? .*-e /bin/")) };
            output: Alert = Critical.about(format!("{sudoer} opened a shell to another host"), &event);
        }

        rule PasswordFileRead {
            pattern: read;
            predicates: { read = program == "sudo" && Matches(message, r"COMMAND=\S*/(cat|cp|less|tar) .*/etc/g?shadow") };
            output: Alert = High.about(format!("{sudoer} read the password hashes"), &event);
        }

        rule NewAdministrator {
            partition_by: host, account;
            pattern: created -> promoted;
            predicates: { promoted = program == "usermod" && Matches(message, r"to group '(sudo|wheel|admin)'") };
            within: 1 h;
            after_match: skip_past_last;
            output: Alert = High.alert(format!("the new account {account} became an administrator"), Collect(event));
        }

        rule ShortLivedAccount {
            partition_by: host, account;
            pattern: created -> deleted;
            predicates: { deleted = program == "userdel" && message.starts_with("delete user ") };
            within: 1 h;
            after_match: skip_past_last;
            output: Alert = Medium.alert(format!("the account {account} lasted {} s", Delta(time)), Collect(event));
        }
    }
}
