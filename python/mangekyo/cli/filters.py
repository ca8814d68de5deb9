"""Options that the commands on saved runs share."""

import click

from mangekyo.cli.stacking import stacked

metric_option = click.option(
    "--metric",
    default="score",
    metavar="score|fps|compute|render|total|cpu",
    help="The figure to use: the score (default), the frame rate, or a GPU or CPU time.",
)

row_filters = stacked(
    click.option("--gpu", metavar="NAME[,..]", help="Only GPUs with this in their name."),
    click.option("--backend", "--api", metavar="API[,..]", help="Only these APIs."),
    click.option("--workload", metavar="W[,..]", help="Only these workloads."),
)
run_filters = stacked(
    row_filters,
    click.option("--label", metavar="TEXT", help="Only runs with this label; * is any text."),
    click.option("--since", metavar="WHEN", help="From 2027-01-04, 2027-01-04T18:00, or 7d ago."),
    click.option("--until", metavar="WHEN", help="Up to and including this date or time."),
)
