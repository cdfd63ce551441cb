//! Limits wrong passphrases by who guesses, and never by the account alone, which would let a stranger lock it.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use governor::middleware::StateInformationMiddleware;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use ipnet::IpNet;
use parking_lot::Mutex;

/// One IPv6 host has a whole /64 to choose from, and one customer of a provider often a /48.
const HOST_BITS: u8 = 64;
const NETWORK_BITS: u8 = 48;

/// Where an attempt comes from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Guesser {
    /// By its cookie: this account has signed in from it before. Nobody else's guesses count against it.
    KnownBrowser(String),
    Host(IpAddr),
}

impl Guesser {
    pub fn at(address: IpAddr) -> Self {
        Self::Host(prefix(address, HOST_BITS))
    }

    pub fn network(&self) -> Option<IpAddr> {
        if let Self::Host(address) = self { Some(prefix(*address, NETWORK_BITS)) } else { None }
    }
}

/// An IPv4 address stays whole.
fn prefix(address: IpAddr, bits: u8) -> IpAddr {
    IpNet::new(address, bits).map_or(address, |network| network.network())
}

/// A name as it was typed, whether or not an account has it. Only its hash is kept, since it may be a passphrase.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(u64);

pub struct Throttle {
    hasher: RandomState,
    /// Slows a slip of the fingers a little, and steady guessing a lot.
    at_a_name: [Limit<(Guesser, Name)>; 2],
    /// Over all names.
    from_a_network: Limit<IpAddr>,
    /// From everywhere. It refuses nobody: past it, each network gets `under_attack`'s single guess.
    from_anywhere: Limit<Name>,
    under_attack: Limit<(IpAddr, Name)>,
}

impl Throttle {
    pub fn new() -> Self {
        Self {
            hasher: RandomState::new(),
            at_a_name: [Limit::new(5, 5), Limit::new(30, 300)],
            from_a_network: Limit::new(60, 2),
            from_anywhere: Limit::new(100, 60),
            under_attack: Limit::new(1, 300),
        }
    }

    /// The spellings that find one account give one name.
    pub fn name(&self, typed: &str) -> Name {
        Name(self.hasher.hash_one(typed.trim().to_ascii_lowercase()))
    }

    /// How long until this guesser may try this name again.
    pub fn wait(&self, guesser: &Guesser, name: Name) -> Option<Duration> {
        let own = self.at_a_name.iter().map(|limit| limit.wait(&(guesser.clone(), name)));
        let shared =
            guesser.network().map(|from| self.from_a_network.wait(&from).max(self.under_attack.wait(&(from, name))));
        own.chain(shared).max()?
    }

    pub fn count_wrong(&self, guesser: &Guesser, name: Name) {
        for limit in &self.at_a_name {
            limit.count((guesser.clone(), name));
        }
        if let Some(network) = guesser.network() {
            self.from_a_network.count(network);
            if !self.from_anywhere.count(name) {
                self.under_attack.count((network, name));
            }
        }
    }

    /// Each entry cost its guesser a hash, so with this they cannot pile up.
    pub fn forget_old(&self) {
        self.at_a_name.iter().for_each(Limit::forget_old);
        self.from_a_network.forget_old();
        self.from_anywhere.forget_old();
        self.under_attack.forget_old();
    }
}

/// A rate limit that is asked before an attempt and charged after it, since a right passphrase costs nothing.
pub struct Limit<K: Clone + Eq + Hash> {
    limiter: DefaultKeyedRateLimiter<K, StateInformationMiddleware>,
    period: Duration,
    spent_until: Mutex<HashMap<K, Instant>>,
}

impl<K: Clone + Eq + Hash> Limit<K> {
    /// Allows `burst` at once, and then one in each period.
    pub fn new(burst: u32, period_seconds: u64) -> Self {
        let (burst, period) = (NonZeroU32::new(burst).unwrap_or(NonZeroU32::MIN), Duration::from_secs(period_seconds));
        let quota = Quota::with_period(period).unwrap_or(Quota::per_second(burst)).allow_burst(burst);
        Self { limiter: RateLimiter::keyed(quota).with_middleware(), period, spent_until: Mutex::default() }
    }

    fn wait(&self, key: &K) -> Option<Duration> {
        self.spent_until.lock().get(key)?.checked_duration_since(Instant::now())
    }

    /// False if this one was over the limit.
    pub fn count(&self, key: K) -> bool {
        let left = self.limiter.check_key(&key).map(|state| state.remaining_burst_capacity()).ok();
        if left.is_none_or(|left| left == 0) {
            self.spent_until.lock().insert(key, Instant::now() + self.period);
        }
        left.is_some()
    }

    fn forget_old(&self) {
        self.limiter.retain_recent();
        self.spent_until.lock().retain(|_, until| *until > Instant::now());
    }
}
