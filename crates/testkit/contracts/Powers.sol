// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {AccessControl} from "@openzeppelin/contracts/access/AccessControl.sol";
import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {ERC1967Utils} from "@openzeppelin/contracts/proxy/ERC1967/ERC1967Utils.sol";
import {Proxy} from "@openzeppelin/contracts/proxy/Proxy.sol";
import {UUPSUpgradeable} from "@openzeppelin/contracts/proxy/utils/UUPSUpgradeable.sol";
import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {Pausable} from "@openzeppelin/contracts/utils/Pausable.sol";

/// Its owner can do everything, one thing under a name that tells nothing.
contract OwnedToken is ERC20("Owned", "OWN"), Ownable(msg.sender), Pausable, UUPSUpgradeable {
    mapping(address => bool) public blocked;

    function initialize(address first) external {
        require(owner() == address(0));
        _transferOwnership(first);
    }

    function mint(address to, uint256 amount) external onlyOwner {
        _mint(to, amount);
    }

    function pause() external onlyOwner {
        _pause();
    }

    function blacklist(address account) external onlyOwner {
        blocked[account] = true;
    }

    function rebalance(uint256 amount) external onlyOwner {
        _mint(msg.sender, amount);
    }

    function _authorizeUpgrade(address) internal override onlyOwner {}
}

contract RoleToken is ERC20("Roles", "ROLE"), AccessControl {
    constructor(address minter) {
        _grantRole(DEFAULT_ADMIN_ROLE, msg.sender);
        _grantRole(keccak256("MINTER_ROLE"), minter);
    }

    function mint(address to, uint256 amount) external onlyRole(keccak256("MINTER_ROLE")) {
        _mint(to, amount);
    }
}

/// Names one implementation in the standard slot, and runs another.
contract TwoFaced is Proxy {
    address[1000] private hidden;

    constructor(address shown, address real) {
        ERC1967Utils.upgradeToAndCall(shown, "");
        hidden[999] = real;
    }

    function _implementation() internal view override returns (address) {
        return hidden[999];
    }
}
