/*
 * The floor among three devices that all vote. docs/internals/floor.md has the rules; test/floor/model.js runs this.
 *
 * A message stays on the network once it is sent, and its receiver may take it at any later step, again, or never.
 * That is delay, duplication and loss. A split also bars one device from taking or answering anything.
 * A frozen device is one that takes no step while time passes. Clocks tick together: drift is left to the simulator.
 *
 * With no option this is Systole's floor. -DFENCES adds the voters' rules for fences; without it an election is given
 * the next fence. -DSOURCE_RULE is the floor of the CCCP paper, and -DNO_DUPLICATES spares that one repeated grants,
 * which leaves the fault in its last step. Each of these takes one of our rules out:
 *   -DNO_PROMISE         a voter votes for any token
 *   -DNO_SIT_OUT         a rebooted voter votes at once
 *   -DLEASE_FROM_VOTES   the holder counts its lease from when the votes arrive
 *   -DLEASE_FROM_GRANT   the requester counts its lease from when the grant arrives
 *   -DGRANT_TWICE        a repeated grant is taken again
 *   -DTAKE_BACK          a granter that gets no acknowledgement holds the floor again
 *   -DNO_STORE           a rebooted voter has forgotten its block of fences (with -DFENCES)
 * A missing rule often shows first in a fence; -DONLY_HOLDERS looks past that, for two holders.
 */
#define DEVICES 3
#ifndef RIVALS
#define RIVALS 2 /* the devices that want the floor; the rest only vote */
#endif
#ifndef LEASE
#define LEASE 2 /* ticks */
#endif
#ifndef TOKENS
#define TOKENS 2 /* candidacies in one run */
#endif
#ifndef REBOOTS
#define REBOOTS 1
#endif
#ifndef GRANTS
#define GRANTS 2 /* hand-overs in one run */
#endif
#define BLOCK 8 /* fences in a block: more than a run can use */
#define NOBODY DEVICES
#ifdef FENCES
#define CHECKS_FENCES true
#else
#define CHECKS_FENCES false
#endif

#define lastOfBlock(f) ((f) / BLOCK * BLOCK + BLOCK - 1)
#define max(a, b) ((a) > (b) -> (a) : (b))
#define down(timer) timer = (timer > 0 -> timer - 1 : 0)

byte splitOff = NOBODY;
byte reboots;
#define reachable(d) (splitOff != (d))

active proctype splits() {
end:
  do
  :: d_step { splitOff == NOBODY -> splitOff = 0 }
  :: d_step { splitOff != NOBODY -> splitOff = NOBODY }
  od
}

#ifdef SOURCE_RULE

bool holds[DEVICES], granting[DEVICES];
bool requested[DEVICES], granted[DEVICES], acknowledged[DEVICES]; /* on the network, by requester */

active [RIVALS] proctype device() {
  byte me = _pid - 1, other = _pid % RIVALS;
  holds[me] = (me == 0);
end:
  do
  :: d_step { !holds[me] && reachable(me) -> requested[me] = true }
  :: d_step { holds[me] && requested[other] && reachable(me) -> holds[me] = false; granting[me] = true; granted[other] = true }
  :: d_step { granted[me] && reachable(me) -> holds[me] = true; acknowledged[me] = true;
#ifdef NO_DUPLICATES
       granted[me] = false; requested[me] = false;
#endif
       assert(holds[0] + holds[1] + holds[2] <= 1) }
  :: d_step { granting[me] && acknowledged[other] && reachable(me) -> granting[me] = false }
  /* "If the GRANT_FLOOR message retransmissions time out, it should re-express an interest." */
  :: d_step { granting[me] -> granting[me] = false; holds[me] = true; assert(holds[0] + holds[1] + holds[2] <= 1) }
  :: d_step { reboots < REBOOTS -> reboots++; holds[me] = false; granting[me] = false }
  od
}

#else

/* Each device as holder or waiter. `lease` counts down on its own clock, and it holds the floor while that is above 0. */
byte token[DEVICES], lease[DEVICES], fence[DEVICES], taken[DEVICES];
byte doubt[DEVICES]; /* TAKE_BACK only: what is left of the lease that it granted away */

/* Each device as voter. */
byte promised[DEVICES], promise[DEVICES], promisedFence[DEVICES], spent[DEVICES], stored[DEVICES];

/* On the network, by token: its latest ballot, and its release. `worth` is what is left of a lease from the claim. */
byte ballotFence[TOKENS + 1], worth[TOKENS + 1], votes[TOKENS + 1], releasedAt[TOKENS + 1];
bool onBallot[TOKENS + 1], held[TOKENS + 1], released[TOKENS + 1];

/*
 * On the network, by requester: its latest grant. What is left counts down from the request, which is taken to
 * arrive at once. That is the worst case: a slower request only shortens the lease.
 */
byte grantToken[DEVICES], grantFence[DEVICES], grantLeft[DEVICES];

byte tokens, grants, lastFence;

#define spentBefore(d, t) (promised[d] == (t) -> spent[d] : max(spent[d], promisedFence[d]))
#define carried(t) (votes[t] == 3 || votes[t] >= 5)

#ifdef GRANT_TWICE
#define isNewGrant(d) (grantLeft[d] > 0)
#else
#define isNewGrant(d) (grantLeft[d] > 0 && grantFence[d] > taken[d])
#endif
#define has(d, t) (token[d] == (t) || grantToken[d] == (t))

/* Forgets what can make no difference any more, which keeps the search small. */
hidden byte k;
inline tidy() {
  for (k : 0 .. DEVICES - 1) {
    if
    :: !isNewGrant(k) -> grantToken[k] = 0; grantFence[k] = 0; grantLeft[k] = 0; taken[k] = 0
    :: else
    fi;
    promised[k] = (promise[k] == 0 && !CHECKS_FENCES -> 0 : promised[k]);
    stored[k] = (reboots == REBOOTS -> 0 : stored[k])
  }
  for (k : 1 .. TOKENS) {
    if
    :: has(0, k) || has(1, k) || has(2, k) -> votes[k] = (carried(k) -> 7 : votes[k])
    /* A vote for a token that nobody can use only keeps the voter from voting. */
    :: else -> onBallot[k] = false; held[k] = false; ballotFence[k] = 0; worth[k] = 0; votes[k] = 0
    fi;
#ifndef LEASE_FROM_VOTES
    votes[k] = (worth[k] == 0 -> 0 : votes[k]);
#endif
    released[k] = released[k] && (promised[0] == k || promised[1] == k || promised[2] == k);
    releasedAt[k] = (released[k] -> releasedAt[k] : 0)
  }
  k = 0
}

inline gain(f, ticks) {
  lease[me] = ticks;
  fence[me] = f;
  assert((lease[0] > 0) + (lease[1] > 0) + (lease[2] > 0) <= 1);
#ifndef ONLY_HOLDERS
  assert(fence[me] > lastFence);
#endif
  lastFence = fence[me]
}

inline stop() { token[me] = 0; lease[me] = 0; fence[me] = 0 }

inline claim(f) {
  onBallot[token[me]] = true;
#ifdef FENCES
  held[token[me]] = lease[me] > 0;
  ballotFence[token[me]] = f;
#endif
  worth[token[me]] = LEASE;
  votes[token[me]] = 0
}

#ifdef NO_PROMISE
#define isFree(t) true
#else
#define isFree(t) (promised[me] == t || promise[me] == 0)
#endif
#ifdef FENCES
#define isFresh(t) (held[t] || ballotFence[t] > spentBefore(me, t))
#else
#define isFresh(t) true
#endif
#define mayVote(t) (onBallot[t] && reachable(me) && isFree(t) && isFresh(t))

inline vote(t) {
#ifdef FENCES
  if
  :: promised[me] != t -> spent[me] = max(spent[me], promisedFence[me]); promisedFence[me] = 0
  :: else
  fi;
  promisedFence[me] = max(promisedFence[me], lastOfBlock(ballotFence[t]));
  stored[me] = max(stored[me], promisedFence[me]);
#endif
  promised[me] = t;
  promise[me] = LEASE;
  votes[t] = votes[t] | 1 << me;
  tidy()
}

#ifdef LEASE_FROM_VOTES
#define earned LEASE
#else
#define earned worth[token[me]]
#endif

#ifdef FENCES
#define wonFence ballotFence[token[me]]
#else
#define wonFence (lastFence + 1)
#endif

#define mayGrant(to) (to < RIVALS && to != me && lease[me] > 0 && grants < GRANTS && reachable(me) && reachable(to))

inline grant(to) {
  grantToken[to] = token[me];
  grantFence[to] = fence[me] + 1;
  grantLeft[to] = lease[me];
  grants++;
#ifdef TAKE_BACK
  doubt[me] = lease[me];
#endif
  stop();
  tidy()
}

inline reboot() {
  reboots++;
  stop();
  /* A request carries the boot's nonce, so a grant to an earlier boot is not taken. */
  taken[me] = 0; doubt[me] = 0; grantToken[me] = 0; grantFence[me] = 0; grantLeft[me] = 0;
  promised[me] = 0;
  promisedFence[me] = 0;
#ifdef NO_STORE
  stored[me] = 0;
#endif
  spent[me] = stored[me];
#ifdef NO_SIT_OUT
  promise[me] = 0
#else
  promise[me] = LEASE
#endif
}

active [DEVICES] proctype device() {
  byte me = _pid - 1;
end:
  do
  /* As voter. */
  :: d_step { mayVote(1) -> vote(1) }
  :: d_step { mayVote(2) -> vote(2) }
#if TOKENS > 2
  :: d_step { mayVote(3) -> vote(3) }
#endif
  :: d_step { released[promised[me]] && reachable(me) ->
       spent[me] = max(spent[me], releasedAt[promised[me]]); promised[me] = 0; promise[me] = 0; promisedFence[me] = 0;
       tidy() }

  /* As waiter. Any possessor may put it to the vote, with the next fence or the first of the next block. */
  :: d_step { me < RIVALS && token[me] == 0 && tokens < TOKENS -> tokens++; token[me] = tokens; claim(lastFence + 1) }
  :: d_step { token[me] > 0 && lease[me] == 0 -> claim(BLOCK) }
  :: d_step { token[me] > 0 && lease[me] == 0 && carried(token[me]) && earned > 0 && reachable(me) ->
       gain(wonFence, earned) }
  :: d_step { isNewGrant(me) && lease[me] == 0 && reachable(me) ->
       taken[me] = grantFence[me]; token[me] = grantToken[me]; gain(grantFence[me], grantLeft[me]); tidy() }

  /* As holder. */
  :: d_step { lease[me] > 0 -> claim(fence[me]) }
  :: d_step { lease[me] > 0 && carried(token[me]) && reachable(me) -> lease[me] = max(lease[me], earned) }
  :: d_step { token[me] > 0 -> released[token[me]] = true; releasedAt[token[me]] = (CHECKS_FENCES -> fence[me] : 0); stop(); tidy() }
  :: d_step { mayGrant(0) -> grant(0) }
  :: d_step { mayGrant(1) -> grant(1) }
  :: d_step { mayGrant(2) -> grant(2) }
  :: d_step { doubt[me] > 0 && lease[me] == 0 -> gain(lastFence + 1, doubt[me]); doubt[me] = 0 }

  :: d_step { reboots < REBOOTS -> reboot(); tidy() }
  od
}

active proctype clock() {
  byte i;
end:
  do
  :: d_step {
       for (i : 0 .. DEVICES - 1) {
         /* A lease that ends takes its token with it: later votes do not revive it. */
         if
         :: lease[i] == 1 -> token[i] = 0; fence[i] = 0
         :: else
         fi;
         down(lease[i]); down(promise[i]); down(doubt[i]);
#ifndef LEASE_FROM_GRANT
         down(grantLeft[i]);
#endif
       }
       for (i : 1 .. TOKENS) { down(worth[i]) }
       i = 0;
       tidy()
     }
  od
}

#endif
