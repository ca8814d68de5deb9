"""A small path tracer."""

import numpy as np

from mangekyo.gpu.device import Device
from mangekyo.gpu.random import random_at
from mangekyo.workloads.base import Plan, Setup
from mangekyo.workloads.checks import Indices
from mangekyo.workloads.images import ImageWorkload, Rays, Reals, Scene, image_plan

PATHS = 4
RAYS = 8
"""The most in a path."""

DIFFUSE, MIRROR, GLASS = range(3)
_SPHERES = np.array(
    [
        # centre and radius; colour and material
        (0, -16, 0, 16, 0.6, 0.6, 0.55, DIFFUSE),
        (-1.5, 0.63, -0.3, 0.7, 0.8, 0.25, 0.2, DIFFUSE),
        (0, 0.7, 0, 0.7, 0.98, 0.98, 0.98, GLASS),
        (1.5, 0.63, -0.3, 0.7, 0.9, 0.8, 0.6, MIRROR),
        (-0.9, 0.23, 1.2, 0.3, 0.85, 0.85, 0.9, MIRROR),
        (0.1, 0.12, 1.6, 0.2, 0.2, 0.35, 0.8, DIFFUSE),
        (1.0, 0.23, 1.2, 0.3, 0.7, 0.95, 0.8, GLASS),
        (0.6, 0.32, -2.4, 0.5, 0.9, 0.7, 0.15, DIFFUSE),
    ],
    np.float32,
)
_NEAREST = 0.001


def _dot(a: Reals, b: Reals) -> Reals:
    """Vectors are columns."""
    return np.asarray(a[0] * b[0] + a[1] * b[1] + a[2] * b[2])


def _unit(way: Reals) -> Reals:
    return way / np.sqrt(_dot(way, way))


def _first_hits(place: Reals, way: Reals) -> tuple[Indices, Reals]:
    """Each ray's sphere and its distance, which is infinite for the sky."""
    hit, reach = np.zeros(way.shape[1], np.int64), np.full(way.shape[1], np.inf)
    for index, sphere in enumerate(_SPHERES.astype(np.float64)):
        to_centre = sphere[:3, None] - place
        middle = _dot(to_centre, way)
        chord = middle**2 - _dot(to_centre, to_centre) + sphere[3] ** 2
        met = np.flatnonzero(chord > 0)
        middle, root = middle[met], np.sqrt(chord[met])
        away = np.where(middle - root > _NEAREST, middle - root, middle + root)
        nearer = (away > _NEAREST) & (away < reach[met])
        hit[met[nearer]], reach[met[nearer]] = index, away[nearer]
    return hit, reach


def _scatter(way: Reals, normal: Reals, material: Reals, u: Reals, v: Reals) -> Reals:
    height = 1 - 2 * u
    ring = np.sqrt(1 - height**2) * np.exp(2j * np.pi * v)
    diffuse = normal + 0.999 * np.array([ring.real, height, ring.imag])
    along = _dot(way, normal)
    ratio = np.where(along < 0, 1 / 1.5, 1.5)
    onward = 1 - ratio**2 * (1 - along**2)
    refracted = (way - normal * along) * ratio + normal * np.copysign(abs(onward) ** 0.5, along)
    reflects = (material == MIRROR) | (onward < 0) | (u < 0.04 + 0.96 * (1 - abs(along)) ** 5)
    glossy = np.where(reflects, way - 2 * along * normal, refracted)
    return _unit(np.where(material == DIFFUSE, diffuse, glossy))


def _path(rays: Rays, limit: int, seed: int) -> Reals:
    """The count of rays and the light, as rows."""
    live, result = np.arange(len(rays.pixel)), np.zeros((4, len(rays.pixel)))

    def random(offset: int) -> Reals:
        return random_at(rays.pixel[live], seed + offset).astype(np.float64) - 1

    across = rays.across + (random(0) - 0.5) * rays.pitch
    up = rays.up - (random(1) - 0.5) * rays.pitch
    way = _unit(np.array([across, 0.96 * up - 0.28, -0.28 * up - 0.96]))
    place, tint = np.array([[0], [1.5], [4]]) + rays.nudge, np.ones_like(way)
    for bounce in range(1, limit + 1):
        result[0, live] += 1
        hit, reach = _first_hits(place, way)
        sky, on = np.isinf(reach), np.isfinite(reach)
        glow = np.array([[0.85], [0.9], [1]]) - np.array([[0.5], [0.3], [0]]) * way[1, sky]
        result[1:, live[sky]] = tint[:, sky] * glow
        live, way, sphere = live[on], way[:, on], _SPHERES[hit[on]].T.astype(np.float64)
        # The roots of a large sphere lose digits, so a nudge grows with the radius.
        reach = reach[on] + rays.nudge[live] * (1 + sphere[3])
        normal = _unit(place[:, on] + way * reach - sphere[:3])
        way = _scatter(way, normal, sphere[7], random(2 * bounce), random(2 * bounce + 1))
        place = sphere[:3] + normal * (sphere[3] + np.copysign(_NEAREST, _dot(way, normal)))
        tint = tint[:, on] * sphere[4:7]
    return result


def _reference(rays: Rays, limit: int) -> Reals:
    total = np.sum([_path(rays, limit, 64 * path) for path in range(PATHS)], axis=0)
    return np.asarray(total.T / [1, PATHS, PATHS, PATHS])


SCENE = Scene(
    "pathtrace",
    None,
    centre=0.08j,
    span=(1.3, 0.72),
    limit=RAYS,
    reference=_reference,
    channels=4,
    tolerance=0.002,
    flops=17 * len(_SPHERES),
    samples=PATHS,
)


class PathTrace(ImageWorkload):
    """Seeded paths among diffuse, mirror and glass spheres."""

    suite = "compute"

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        scene = gpu.array(np.concatenate([_SPHERES[:, :4], _SPHERES[:, 4:]]), "scene")
        defines = {"SPHERES": f"{len(_SPHERES)}u", "PATHS": f"{PATHS}u"}
        return image_plan(gpu, setup, SCENE, defines, scene=scene)
