"""One model of how a task is done. The order, the choices, the plan and each step's status all follow from it."""
