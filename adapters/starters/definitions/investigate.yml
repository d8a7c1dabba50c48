# A catalog has no fixed order. The agent names each step as it takes it, and is told what
# usually comes next.
name: investigate
description: Find the cause of a failure, a slowdown or a surprise when the path is not known.
action_types:
  - name: frame
    description: State what was expected, what happened instead, and since when.
    suggested_next: [reproduce, gather]
  - name: reproduce
    description: Make it happen on demand, with the smallest input that shows it.
    suggested_next: [gather, hypothesize]
  - name: gather
    description: Read code, logs, data or recent changes. Note facts, apart from guesses.
    suggested_next: [hypothesize, gather]
  - name: hypothesize
    description: Name one possible cause, and an observation that would rule it out.
    suggested_next: [experiment]
  - name: experiment
    description: Make that observation, changing one thing at a time.
    suggested_next: [conclude, hypothesize, gather]
  - name: conclude
    description: Give the cause, the evidence for it, what was ruled out and what is still unknown.
    suggested_next: [done]
  - name: done
    description: Hand over the conclusion with a proposed next step.
