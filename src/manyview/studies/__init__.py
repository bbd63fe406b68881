"""The two published studies, as Snakemake plans and reports them."""
