//! `matchregex::env`: origin addresses, user agents and settings.
#![cfg(feature = "env")]

use matchregex::env::{self, Device, Software, UserAgentRules, YamlFile, origin_ip};
use std::path::{Path, PathBuf};

fn file(name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, contents).unwrap();
    path
}

#[track_caller]
fn assert_names<T: std::fmt::Debug>(result: Result<T, env::Error>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn origin_is_the_leftmost_public_address() {
    for (header, origin) in [
        ("10.5.49.216, 70.41.3.18, 192.168.1.103", "70.41.3.18"),
        ("70.41.3.18,150.172.238.178", "70.41.3.18"),
        (" , unknown,\t_hidden, 1.2.3, 300.1.1.1, 70.41.3.18\r\n", "70.41.3.18"),
        ("10.0.0.1:80, 70.41.3.18:4711", "70.41.3.18"),
        ("100.127.255.255, 100.128.0.0", "100.128.0.0"),
        ("100.64.0.0, 100.63.255.255", "100.63.255.255"),
        ("172.31.0.1, 172.32.0.1", "172.32.0.1"),
        ("::ffff:10.0.0.1, ::ffff:70.41.3.18", "70.41.3.18"),
        ("fd00::1, 2a00:1450::8a", "2a00:1450::8a"),
        ("[::1]:80, [2a00:1450::8a]:443", "2a00:1450::8a"),
        ("\"[2a00:1450::8a]\"", "2a00:1450::8a"),
    ] {
        assert_eq!(origin_ip(header), Some(origin.parse().unwrap()), "{header}");
    }
}

#[test]
fn a_header_without_a_public_address_has_no_origin() {
    let v4 = "127.0.0.1, 169.254.1.1, 192.168.0.1, 0.0.0.0, 224.0.0.1, 255.255.255.255, 70.41.3.18:http";
    for header in ["", ",,", "[", "é", v4, "::, ::1, fe80::1, fe80::1%eth0, fc00::1, fec0::1, ff02::1"] {
        assert_eq!(origin_ip(header), None, "{header}");
    }
}

const RULES: &str = r"
user_agent_parsers:
  - regex: '(Skiff)/(\d+)\.(\d+)'
os_parsers:
  - regex: 'Tide (\d+)'
    os_replacement: 'TideOS'
    os_v1_replacement: '$1'
device_parsers:
  - regex: '; (buoy-\d+)'
    regex_flag: 'i'
    brand_replacement: 'Harbour'
";

#[test]
fn rules_give_browser_os_and_device() {
    let rules = UserAgentRules::open(file("rules.yaml", RULES)).unwrap();
    let agent = "Mozilla/5.0 (Tide 7; Buoy-2) Skiff/12.04";
    assert_eq!(rules.browser(agent), Software { family: "Skiff".into(), version: Some("12.04".into()) });
    assert_eq!(rules.os(agent), Software { family: "TideOS".into(), version: Some("7".into()) });
    let model = String::from("Buoy-2");
    assert_eq!(
        rules.device(agent),
        Device { family: model.clone(), brand: Some("Harbour".into()), model: Some(model) }
    );

    assert_eq!(rules.browser(""), Software { family: "Other".into(), version: None });
    assert_eq!([rules.os("curl/8").family, rules.device("curl/8").family], ["Other", "Other"]);
}

#[test]
fn a_matcher_reads_origins_agents_and_settings() {
    use matchregex::prelude::*;
    matchregex! {
        struct Switched {
            input: (forwarded_for: &str, agent: &str);
            params: { rules: UserAgentRules };
            let origin: Option<std::net::IpAddr> = origin_ip(forwarded_for);
            let browser: String = rules.browser(agent).family;
            partition_by: origin;
            pattern: . other;
            predicates: { other = browser != Last(browser) && env::property("watch", true) == Ok(true) };
            output: (String, String) = (First(browser), Last(browser));
        }
    }
    let matcher = Switched::new(UserAgentRules::open(file("matcher-rules.yaml", RULES)).unwrap());
    let requests = [("70.41.3.18", "Skiff/1.0"), ("70.41.3.19", "Skiff/1.0"), ("10.0.0.1, 70.41.3.18", "curl/8")];
    let switches: Vec<_> = requests.into_iter().matches(matcher).collect();
    assert_eq!(switches, [Ok(("Skiff".into(), "Other".into()))]);
}

#[test]
fn bad_rules_name_their_file() {
    assert_names(UserAgentRules::open("no-such-rules.yaml"), &["no-such-rules.yaml"]);
    assert_names(UserAgentRules::open(file("short.yaml", "os_parsers: []")), &["short.yaml", "user_agent_parsers"]);
    assert_names(UserAgentRules::open(file("regex.yaml", RULES.replace("(Skiff)", "(Skiff"))), &["regex.yaml"]);
}

#[test]
fn system_rules_load_or_say_what_to_install() {
    if Path::new("/usr/share/uap-core/regexes.yaml").exists() {
        let rules = UserAgentRules::system().unwrap();
        let agent = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) \
                     Version/17.4 Mobile/15E148 Safari/604.1";
        let found = [rules.browser(agent).family, rules.os(agent).family, rules.device(agent).family];
        assert_eq!(found, ["Mobile Safari", "iOS", "iPhone"]);
    } else {
        assert_names(UserAgentRules::system(), &["install the uap-core package"]);
    }
}

#[test]
fn variables_are_typed() {
    // Cargo sets these for a test's process.
    assert_eq!(env::var("CARGO_PKG_VERSION_MAJOR", 9_u8), Ok(env!("CARGO_PKG_VERSION_MAJOR").parse().unwrap()));
    assert_eq!(env::var("MATCHREGEX_NOT_SET", 9_u8), Ok(9));
    assert_names(env::var("CARGO_PKG_NAME", 9_u8), &["CARGO_PKG_NAME", "environment", "u8"]);
}

#[test]
fn properties_are_typed() {
    assert_eq!(env::property("limit", 1.5), Ok(1.5));
    env::set_property("limit", 2.5);
    assert_eq!(env::property("limit", 1.5), Ok(2.5));
    assert_names(env::property("limit", false), &["`limit`", "bool"]);
}

const SETTINGS: &str =
    "limits:\n  price: 3\n  max.size: 300\n  unset:\ncountry: no\nlog.level: warn\nports: [80, 443]\n";

#[test]
fn yaml_keys_are_typed() {
    let settings = YamlFile::open(file("settings.yaml", SETTINGS)).unwrap();
    assert_eq!(settings.get("limits.price", 0.0), Ok(3.0));
    assert_eq!(settings.get("limits.max.size", 0), Ok(300));
    assert_eq!(settings.get("country", String::new()).unwrap(), "no");
    assert_eq!(settings.get("log.level", String::new()).unwrap(), "warn");
    assert_eq!(settings.get("ports", Vec::<u16>::new()), Ok(vec![80, 443]));
    for missing in ["limits.unset", "limits.unset.deeper", "limits.other", "other.price", ""] {
        assert_eq!(settings.get(missing, 7), Ok(7), "{missing}");
    }
    assert_names(settings.get("limits.max.size", 0_u8), &["`limits.max.size`", "settings.yaml", "300"]);
    assert_names(settings.get("country.code", 0), &["`country.code`", "`country` is not a mapping"]);
}

#[test]
fn yaml_is_read_as_editors_save_it() {
    let windows = format!("\u{feff}{}", SETTINGS.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for path in [file("windows.yaml", windows), file("utf16.yaml", utf16)] {
        assert_eq!(YamlFile::open(path).unwrap().get("limits.price", 0), Ok(3));
    }
    for (name, nothing) in [("empty.yaml", ""), ("comments.yaml", "# price: 3\n")] {
        assert_eq!(YamlFile::open(file(name, nothing)).unwrap().get("price", 7), Ok(7));
    }
}

#[test]
fn bad_yaml_names_its_file() {
    assert_names(YamlFile::open("no-such-settings.yaml"), &["no-such-settings.yaml"]);
    assert_names(YamlFile::open(file("twice.yaml", "price: 1\nprice: 2\n")), &["twice.yaml", "price"]);
    assert_names(YamlFile::open(file("list.yaml", "- 1\n")), &["list.yaml"]);
}
