/*
 * A floor of two holders among three devices that all vote and all want it. docs/internals/floor.md has the rules.
 *
 * floor.pml checks one place in depth, with its grants and fences. This checks what places share: the network, a device's reboot, its outputs, and
 * its standing for every place at once. Messages, freezes and clocks are as there. A message that nobody takes is a split.
 *
 * Each of these options takes one rule out:
 *   -DSAME_TERMS      a vote in one place counts in another
 *   -DSIT_OUT_FIRST   a rebooted voter sits out only in the first place
 *   -DRELEASE_ALL     a release ends a voter's promises in every place
 */
#define DEVICES 3
#define PLACES 2
#ifndef LEASE
#define LEASE 1 /* ticks */
#endif
#ifndef TOKENS
#define TOKENS 3 /* candidacies in one run: three outputs take three */
#endif
#define REBOOTS 1

#define at(d, p) ((d) * PLACES + (p))
#define down(timer) timer = (timer > 0 -> timer - 1 : 0)
#define carried(t) (votes[t] == 3 || votes[t] >= 5)
/* A device's outputs may be on while it holds any place. */
#define isOn(d) (lease[at(d, 0)] > 0 || lease[at(d, 1)] > 0)
#define holders(p) ((lease[at(0, p)] > 0) + (lease[at(1, p)] > 0) + (lease[at(2, p)] > 0))

/* By device and place: as holder or waiter, and as voter. */
byte token[DEVICES * PLACES], lease[DEVICES * PLACES];
byte promised[DEVICES * PLACES], promise[DEVICES * PLACES];

/* On the network, by token: its latest ballot, and its release. `worth` is what is left of a lease from the claim. */
byte placeOf[TOKENS + 1], worth[TOKENS + 1], votes[TOKENS + 1];
bool onBallot[TOKENS + 1], released[TOKENS + 1];

byte tokens, stood, reboots;

#define has(t) (token[at(0, placeOf[t])] == t || token[at(1, placeOf[t])] == t || token[at(2, placeOf[t])] == t)
#define isPromised(t) (promised[at(0, placeOf[t])] == t || promised[at(1, placeOf[t])] == t || promised[at(2, placeOf[t])] == t)

/* Forgets what can make no difference any more, which keeps the search small. */
hidden byte k;
inline tidy() {
  for (k : 0 .. DEVICES * PLACES - 1) { promised[k] = (promise[k] == 0 -> 0 : promised[k]) }
  for (k : 1 .. TOKENS) {
    onBallot[k] = onBallot[k] && has(k);
    worth[k] = (onBallot[k] -> worth[k] : 0);
    votes[k] = (worth[k] == 0 -> 0 : (carried(k) -> 7 : votes[k]));
    released[k] = released[k] && isPromised(k);
    placeOf[k] = (onBallot[k] || isPromised(k) -> placeOf[k] : 0)
  }
  k = 0
}

inline claim(t) { onBallot[t] = true; worth[t] = LEASE; votes[t] = 0 }

inline stop(p) { token[at(me, p)] = 0; lease[at(me, p)] = 0 }

inline release(p) { released[token[at(me, p)]] = token[at(me, p)] > 0; stop(p) }

/* It takes the first place that it wins, and withdraws from the other. */
inline gain(p, ticks) {
  lease[at(me, p)] = ticks;
  release(1 - p);
#ifndef ONLY_OUTPUTS
  assert(holders(p) <= 1);
#endif
  assert(isOn(0) + isOn(1) + isOn(2) <= PLACES);
  tidy()
}

#ifdef SAME_TERMS
#define isFor(t, p) true
#else
#define isFor(t, p) (placeOf[t] == (p))
#endif
#define mayVote(t, p) (onBallot[t] && isFor(t, p) && (promised[at(me, p)] == t || promise[at(me, p)] == 0))

inline vote(t, p) {
  promised[at(me, p)] = t;
  promise[at(me, p)] = LEASE;
  votes[t] = votes[t] | 1 << me;
  tidy()
}

inline takeRelease(p) {
  promise[at(me, p)] = 0;
#ifdef RELEASE_ALL
  promise[at(me, 1 - p)] = 0;
#endif
  tidy()
}

inline reboot() {
  reboots++;
  stop(0);
  stop(1);
  promised[at(me, 0)] = 0;
  promised[at(me, 1)] = 0;
  promise[at(me, 0)] = LEASE;
#ifdef SIT_OUT_FIRST
  promise[at(me, 1)] = 0;
#else
  promise[at(me, 1)] = LEASE;
#endif
  tidy()
}

#define own token[at(me, place)]

/* One device's part in one place. */
active [DEVICES * PLACES] proctype seat() {
  byte me = _pid / PLACES, place = _pid % PLACES;
end:
  do
  /* As voter. */
  :: d_step { mayVote(1, place) -> vote(1, place) }
  :: d_step { mayVote(2, place) -> vote(2, place) }
  :: d_step { mayVote(3, place) -> vote(3, place) }
#if TOKENS > 3
  :: d_step { mayVote(4, place) -> vote(4, place) }
#endif
  :: d_step { released[promised[at(me, place)]] -> takeRelease(place) }

  /* As waiter. The devices are alike, so they may as well first stand in their order. */
  :: d_step { own == 0 && !isOn(me) && tokens < TOKENS && me <= stood ->
       stood = (me == stood -> stood + 1 : stood); tokens++; own = tokens; placeOf[tokens] = place; claim(tokens) }
  :: d_step { own > 0 && lease[at(me, place)] == 0 && carried(own) -> gain(place, worth[own]) }

  /* As either. */
  :: d_step { own > 0 -> claim(own) }
  :: d_step { own > 0 -> release(place); tidy() }

  /* As holder. */
  :: d_step { lease[at(me, place)] > 0 && carried(own) && worth[own] > lease[at(me, place)] -> lease[at(me, place)] = worth[own] }

  :: d_step { place == 0 && reboots < REBOOTS -> reboot() }
  od
}

active proctype clock() {
  byte i;
end:
  do
  :: d_step {
       for (i : 0 .. DEVICES * PLACES - 1) {
         token[i] = (lease[i] == 1 -> 0 : token[i]);
         down(lease[i]); down(promise[i])
       }
       for (i : 1 .. TOKENS) { down(worth[i]) }
       i = 0;
       tidy()
     }
  od
}
