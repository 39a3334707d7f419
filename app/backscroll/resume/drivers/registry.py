"""Every driver, by the name of its agent."""

from backscroll.resume.drivers import claude, codex, pi
from backscroll.resume.drivers.acp import agents as acp
from backscroll.resume.drivers.driver import Driver

DRIVERS: dict[str, Driver] = {
    driver.agent: driver for driver in (claude.DRIVER, codex.DRIVER, pi.DRIVER, *acp.DRIVERS)
}
