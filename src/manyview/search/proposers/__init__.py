"""Each proposer puts laws forward, round by round, and sees how the earlier ones fared."""
