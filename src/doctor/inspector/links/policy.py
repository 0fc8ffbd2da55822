from oslo_policy.policy import RuleDefault

RULES: list[RuleDefault] = []
