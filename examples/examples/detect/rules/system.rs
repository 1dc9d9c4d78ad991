//! The kernel and the services.

matchregex::rules! {
    pub(super) rules {
        rule OutOfMemory {
            pattern: killed;
            predicates: { killed = program == "kernel" && message.contains("Out of memory: Killed process") };
            output: Alert = Medium.about(
                format!("{host} ran out of memory and killed {}", Capture(message, r"\((.+?)\)").unwrap_or("a process")),
                &event,
            );
        }

        rule PromiscuousInterface {
            pattern: listening;
            predicates: { listening = program == "kernel" && message.ends_with("entered promiscuous mode") };
            output: Alert = Low.about(format!("{host} is listening to all traffic"), &event);
        }

        rule CrashLoop {
            let unit: &str = Capture(message, r"^(\S+): Main process exited").unwrap_or("");
            partition_by: host, unit;
            pattern: -> crash{3};
            predicates: { crash = program == "systemd" && message.contains(": Main process exited") && !message.contains("status=0/") };
            within: 5 min;
            after_match: skip_for(30 min);
            output: Alert = Medium.alert(format!("{unit} keeps crashing on {host}"), Collect(event));
        }

        rule AuditingStopped {
            partition_by: host;
            pattern: stopped -> not started for 2 min;
            predicates: {
                stopped = program == "auditd" && message.contains("daemon is exiting"),
                started = program == "auditd" && message.starts_with("Init complete"),
            };
            after_match: skip_past_last;
            output: Alert = High.alert(format!("auditing on {host} has been off for two minutes"), Collect(event));
        }

        rule BackupOverdue {
            partition_by: host;
            pattern: began -> not ended for 10 min;
            predicates: {
                began = program == "backup" && message.starts_with("started"),
                ended = program == "backup" && message.starts_with("finished"),
            };
            after_match: skip_to_next;
            output: Alert = Low.alert(format!("the backup of {host} has not finished"), Collect(event));
        }
    }
}
