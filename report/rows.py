"""What only the report needs in a plan: quoted rows, the row of chance, citations and the user's labels."""

from hashbench.experiment.config.schema import Config
from hashbench.experiment.storage.plans import CHANCE, Plan, PlannedRow
from hashbench.report.citations import with_citations
from hashbench.report.layout_checks import check_layouts, with_renames
from hashbench.report.quoted import quoted_rows


def with_report_rows(plan: Plan, config: Config) -> Plan:
    """Complete a plan, and refuse a table or a figure that asks for something which the plan lacks."""
    rows = [*plan.rows, *quoted_rows(config, plan)]
    rows.append(PlannedRow(id=len(rows), kind="chance", name=CHANCE, place=len(config.methods)))
    rows = with_citations(rows, config.bibliography)
    datasets = with_renames(config, plan.metrics, plan.datasets)
    check_layouts(config, plan.metrics, datasets, rows)
    return plan.replace(rows=rows, datasets=datasets)
