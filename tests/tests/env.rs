//! `matchregex::env`: origin addresses, user agents and settings.
#![cfg(feature = "env")]

use matchregex::env::{self, Device, Software, UserAgentRules, YamlFile, origin_ip};
use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};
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
        ("198.18.0.1, 2001:2::1, 64:ff9b::70.41.3.18", "70.41.3.18"),
        ("fd00::1, 2a00:1450::8a", "2a00:1450::8a"),
        ("[::1]:80, [2a00:1450::8a]:443", "2a00:1450::8a"),
        ("\"[2a00:1450::8a]\"", "2a00:1450::8a"),
    ] {
        assert_eq!(origin_ip(header), Some(origin.parse().unwrap()), "{header}");
    }
}

/// Each block's first and last address, and the public addresses just outside it.
#[test]
fn special_purpose_blocks_end_where_the_registries_say() {
    let is_public = |address: IpAddr| origin_ip(&address.to_string()) == Some(address);
    let v4 = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 \
              192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3";
    for block in v4.split_whitespace() {
        let (first, length) = block.split_once('/').unwrap();
        let first = first.parse::<Ipv4Addr>().unwrap().to_bits();
        let last = first | u32::MAX >> length.parse::<u32>().unwrap();
        let is_public = |bits| is_public(Ipv4Addr::from_bits(bits).into());
        assert!(!is_public(first) && !is_public(last), "{block}");
        assert!([first.checked_sub(1), last.checked_add(1)].into_iter().flatten().all(is_public), "{block}");
    }
    let public = "192.0.0.9 192.0.0.10 192.31.196.1 192.52.193.1 192.175.48.1 2001::1 2001:1::1 2001:1::3 2001:3::1 \
                  2001:4:112::1 2001:20:: 2001:3f:ffff:: 2001:200:: 2001:db7:ffff:: 2001:db9:: 2002:4629:312::1 \
                  2620:4f:8000::1";
    let special = "192.0.0.8 192.0.0.11 192.0.0.170 64:ff9b::10.0.0.1 64:ff9b:1::1 100::1 100:0:0:1::1 2001:1:: \
                   2001:1::4 2001:2::1 2001:4:113:: 2001:10:: 2001:1f:ffff:: 2001:40:: 2001:1ff:ffff:: 2001:db8::1 \
                   3fff:: 3fff:fff:ffff:: 5f00::1";
    for address in public.split_whitespace() {
        assert!(is_public(address.parse().unwrap()), "{address}");
    }
    for address in special.split_whitespace() {
        assert_eq!(origin_ip(address), None, "{address}");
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
            let origin: Option<IpAddr> = origin_ip(forwarded_for);
            let browser: String = rules.browser(agent).family;
            partition_by: origin?;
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
    assert_names(settings.get("limits.max.size", 0_u8), &["`limits.max.size`", "settings.yaml", "u8", "line 3"]);
    assert_names(settings.get("country.code", 0), &["`country.code`", "`country` is not a mapping"]);
}

#[test]
fn a_setting_needs_no_default() {
    assert_eq!(env::optional_var::<u8>("MATCHREGEX_NOT_SET"), Ok(None));
    assert_eq!(env::optional_var("CARGO_PKG_NAME"), Ok(Some(env!("CARGO_PKG_NAME").to_owned())));
    assert_names(env::optional_var::<u8>("CARGO_PKG_NAME"), &["CARGO_PKG_NAME", "u8"]);

    assert_eq!(env::optional_property::<u8>("retries"), Ok(None));
    env::set_property("retries", 3);
    assert_eq!(env::optional_property("retries"), Ok(Some(3)));

    let settings = YamlFile::open(file("optional.yaml", SETTINGS)).unwrap();
    assert_eq!(
        ["limits.price", "limits.unset", "other"].map(|key| settings.optional(key)),
        [Ok(Some(3)), Ok(None), Ok(None)]
    );
}

#[test]
fn the_caller_names_a_yaml_value_s_type() {
    let yaml = "port: 8080\nversion: 1.10\nzip: 01234\nflag: true\nceiling: .inf\nodd: [.nan, -.inf, 1e999]\n\
                id: 340282366920938463463374607431768211455\nblob: !!binary /w==\ntagged: !secret x\n\
                codes: {404: gone, 500: 1.0}\nbase: &base {size: 2}\ncopy: {<<: *base}\nquoted: 'null'\n";
    let settings = YamlFile::open(file("scalars.yaml", yaml)).unwrap();
    for (key, text) in [
        ("port", "8080"),
        ("version", "1.10"),
        ("zip", "01234"),
        ("flag", "true"),
        ("codes.500", "1.0"),
        ("quoted", "null"),
    ] {
        assert_eq!(settings.get(key, String::new()).unwrap(), text);
    }
    assert_eq!(settings.get("port", 0), Ok(8080));
    assert_eq!(settings.get("version", 0.0), Ok(1.1));
    assert_eq!(settings.get("flag", false), Ok(true));
    assert_eq!(settings.get("ceiling", 0.0), Ok(f64::INFINITY));
    assert_eq!(settings.get("id", 0), Ok(u128::MAX));
    assert_eq!(settings.get("blob", Vec::new()), Ok(vec![0xff_u8]));
    assert_eq!(settings.get("copy.size", 0), Ok(2));
    assert_eq!(settings.get("codes", BTreeMap::<u16, String>::new()).unwrap()[&404], "gone");
    assert_names(settings.get("version", 0), &["`version`", "line 2"]);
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
