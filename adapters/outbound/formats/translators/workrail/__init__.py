"""WorkRail's workflows."""
