"""The tables and the figure of Makarov & Clematide (2020), and the evidence for their claims."""
