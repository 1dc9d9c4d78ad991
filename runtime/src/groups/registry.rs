//! Which rules are registered in which group.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// A named set of rules. Clones are the same group, and so is every group of that name in the process.
#[derive(Clone, Debug)]
pub struct ResourceGroup(Arc<Members>);

#[derive(Debug)]
struct Members {
    name: String,
    /// One name for each live handle, in order of registration.
    handles: Mutex<Vec<Arc<str>>>,
    /// Counts the changes, so that an operator takes the lock only after one.
    version: AtomicU64,
}

/// A rule's place in its group, which lasts as long as this handle.
#[derive(Debug)]
#[must_use = "the rule is registered only while its handle lives"]
pub struct Rule {
    group: ResourceGroup,
    name: Arc<str>,
}

/// What a rule found about one key: the input of a [`ResourceBatch`](super::ResourceBatch).
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RuleResult<T, K, V> {
    /// The rule's name.
    pub rule: Arc<str>,
    /// The event time of the result.
    pub time: T,
    /// What the results of one batch share.
    pub key: K,
    /// The rule's finding.
    pub value: V,
}

/// No panic can leave these collections half changed, so a poisoned lock is as good as any.
fn lock<V>(mutex: &Mutex<V>) -> MutexGuard<'_, V> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

static GROUPS: Mutex<BTreeMap<String, Weak<Members>>> = Mutex::new(BTreeMap::new());

impl ResourceGroup {
    /// The group of this name, which starts empty.
    pub fn named(name: &str) -> Self {
        let mut groups = lock(&GROUPS);
        Self(groups.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let members = Arc::new(Members { name: name.to_owned(), handles: Mutex::default(), version: 0.into() });
            groups.insert(name.to_owned(), Arc::downgrade(&members));
            members
        }))
    }

    /// Registers a rule until the handle is dropped. Handles of one name are one rule, as for copies on several threads.
    pub fn register(&self, rule: &str) -> Rule {
        let name: Arc<str> = rule.into();
        self.change(|handles| handles.push(name.clone()));
        Rule { group: self.clone(), name }
    }

    /// The registered rules, in order of registration.
    pub fn rules(&self) -> Vec<Arc<str>> {
        let mut rules = Vec::new();
        for name in lock(&self.0.handles).iter() {
            if !rules.contains(name) {
                rules.push(name.clone());
            }
        }
        rules
    }

    #[inline]
    pub(super) fn version(&self) -> u64 {
        self.0.version.load(Ordering::Acquire)
    }

    fn change(&self, change: impl FnOnce(&mut Vec<Arc<str>>)) {
        change(&mut lock(&self.0.handles));
        self.0.version.fetch_add(1, Ordering::Release);
    }
}

impl Drop for Members {
    fn drop(&mut self) {
        let mut groups = lock(&GROUPS);
        // Another thread may already have made a new group of this name.
        if groups.get(&self.name).is_some_and(|members| members.strong_count() == 0) {
            groups.remove(&self.name);
        }
    }
}

impl Rule {
    /// This rule's result for `key`.
    pub fn result<T, K, V>(&self, time: T, key: K, value: V) -> RuleResult<T, K, V> {
        RuleResult { rule: self.name.clone(), time, key, value }
    }
}

impl Drop for Rule {
    fn drop(&mut self) {
        self.group.change(|handles| handles.retain(|name| !Arc::ptr_eq(name, &self.name)));
    }
}
