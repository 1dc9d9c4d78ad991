//! Requests, from nginx's access log in the combined format.

matchregex::rules! {
    pub(super) rules {
        let client: &str = message.split(' ').next().unwrap_or("");

        rule PathTraversal {
            pattern: request;
            predicates: { request = program == "nginx" && Matches(message, r"(?i)(\.\./|\.\.%2f|%2e%2e(/|%2f)){2}") };
            output: Alert = Medium.about(format!("{client} asked for a path outside the site"), &event);
        }

        rule SqlInjection {
            pattern: request;
            predicates: { request = program == "nginx" && Matches(message, r"(?i)union(\s|\+|%20)+(all(\s|\+|%20)+)?select") };
            output: Alert = High.about(format!("{client} put SQL in a request"), &event);
        }

        rule JndiLookup {
            pattern: lookup;
            predicates: { lookup = Matches(message, r"(?i)(\$\{|%24%7b)jndi(:|%3a)") };
            output: Alert = High.about(format!("a JNDI look-up reached {program} on {host}"), &event);
        }

        rule Scanning {
            partition_by: client;
            pattern: -> missing{6};
            predicates: { missing = program == "nginx" && message.contains("\" 404 ") };
            within: 10 s;
            after_match: skip_until(not missing for 5 min);
            output: Alert = Low.alert(format!("{client} is looking for hidden pages"), Collect(event));
        }

        rule UploadThenRun {
            let script: &str = Capture(message, r#""(?:PUT|GET|POST) (\S+?\.(?:php|jsp|aspx))\b"#).unwrap_or("");
            partition_by: host, script;
            pattern: upload -> run;
            predicates: {
                upload = program == "nginx" && Matches(message, r#""PUT \S+\.(php|jsp|aspx) HTTP\S+" 20[01] "#),
                run = program == "nginx" && Matches(message, r#""(GET|POST) \S+\.(php|jsp|aspx)\S* HTTP\S+" 200 "#),
            };
            within: 1 h;
            after_match: skip_past_last;
            output: Alert = Critical.alert(format!("{script} was uploaded to {host} and run"), Collect(event));
        }
    }
}
