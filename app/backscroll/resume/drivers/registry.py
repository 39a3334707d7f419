"""Every driver, by the name of its agent."""

from backscroll.resume.drivers import codex
from backscroll.resume.drivers.driver import Driver

DRIVERS: dict[str, Driver] = {driver.agent: driver for driver in (codex.DRIVER,)}
